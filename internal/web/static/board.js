// Draws an observation that is a Sokoban board.
import { svg } from "./dom.js";

const arrows = new Map([["up", 0], ["right", 90], ["down", 180], ["left", 270]]);

function tile(symbol, turn) {
  const target = "O√S".includes(symbol);
  return [
    svg("rect", { class: symbol === "#" ? "wall" : "floor", x: -15.5, y: -15.5, width: 31, height: 31, rx: 3 }),
    target && svg("circle", { class: "target", r: symbol === "O" ? 7 : 13.5 }),
    "X√".includes(symbol) && svg("path", { class: target ? "box placed" : "box", d: "M-11-11h22v22h-22zl22 22m0-22l-22 22" }),
    "PS".includes(symbol) && [svg("circle", { class: "player", r: 11 }),
      turn !== undefined && svg("path", { class: "arrow", d: "M0 6V-6M-5-1l5-5l5 5", transform: `rotate(${turn})` })]];
}

// board returns null for any other text. The player shows the move that the action names.
export function board(text, action = "") {
  const rows = text.split("\n").map((row) => row.trim().split(/\s+/));
  if (rows.length < 2 || !/[PS]/.test(text) || !rows.every((row) => row.length === rows[0].length && row.every((cell) => /^[#_OX√PS]$/.test(cell)))) return null;
  return svg("svg", { class: "board", viewBox: `-16 -16 ${32 * rows[0].length} ${32 * rows.length}`, role: "img", "aria-label": "The Sokoban board" },
    rows.map((row, r) => row.map((symbol, c) =>
      svg("g", { transform: `translate(${32 * c} ${32 * r})` }, tile(symbol, arrows.get(action.trim().toLowerCase()))))));
}
