package cli

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// Update is shared with the tests outside the package.
var Update = flag.Bool("update", false, "rewrite the generated part of docs/config.md, and add to testdata/released.list")

// exported lists a package's API, a line for each thing that a program can name. An interface is one line, since a
// further method would break those who implement it.
func exported(t *testing.T, pkg string) (lines []string) {
	add := func(name *ast.Ident, owner string, of ast.Expr) {
		if name.IsExported() && (owner == "" || ast.IsExported(strings.TrimPrefix(owner, "*"))) {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln("go", pkg, owner, name.Name, spell(of))), " "))
		}
	}
	paths, _ := filepath.Glob("../" + pkg + "/*.go")
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if n.Recv == nil {
					add(n.Name, "", n.Type)
				} else {
					add(n.Name, types.ExprString(n.Recv.List[0].Type), n.Type)
				}
			case *ast.ValueSpec:
				for _, name := range n.Names {
					add(name, "", n.Type)
				}
			case *ast.TypeSpec:
				if s, ok := n.Type.(*ast.StructType); !ok {
					add(n.Name, "", n.Type)
				} else {
					add(n.Name, "", nil)
					for _, field := range s.Fields.List {
						for _, name := range field.Names {
							add(name, n.Name.Name, field.Type)
						}
					}
				}
			default:
				return true
			}
			return false
		})
	}
	return lines
}

func spell(e ast.Expr) string {
	if e == nil {
		return ""
	}
	return types.ExprString(e)
}

// Whatever has been released must stay. With -update, what is new joins the list, and nothing leaves it.
func TestNothingReleasedIsGone(t *testing.T) {
	const path = "testdata/released.list"
	now := slices.Concat(exported(t, "cli"), exported(t, "env"), exported(t, "env/envtest"), exported(t, "rl"))
	loader := newLoader()
	for _, key := range loader.Keys() {
		now = append(now, "key "+key)
	}
	recipes, err := loader.ListRecipes()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range recipes {
		now = append(now, "recipe "+r.Name)
	}
	for _, command := range kong.Must(&commands{}).Model.Leaves(true) {
		now = append(now, "command "+command.Path())
		for _, flag := range command.Flags {
			now = append(now, "command "+command.Path()+" --"+flag.Name)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range released {
		if !slices.Contains(now, line) {
			t.Errorf("%s was released, and is gone or changed", line)
		}
	}
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(released, now)))); *Update {
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if len(all) > len(released) {
		t.Errorf("%s lacks %d new things; run go test ./cli -run Released -update", path, len(all)-len(released))
	}
}
