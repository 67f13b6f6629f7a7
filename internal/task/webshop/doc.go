// Package webshop is the WebShop task: read an instruction, search a catalogue, choose a product and its options, and
// buy. It reads the official files and follows the official text environment's pages and score.
//
// # Files and goals
//
// The products are items_shuffle_1000.json or items_shuffle.json, and their attributes items_ins_v2_1000.json or
// items_ins_v2.json. Human goals need items_human_ins.json or items_human_ins_1000.json. Each may be gzipped. As in the
// official loader, a product is skipped if its asin is nan, longer than 10 characters, or a repeat. Files of 2 MiB or
// more are indexed once, into arlarena/index in the user's cache, which may be deleted.
//
// A synthetic goal is a product's instruction with one combination of its options; a human goal has at least one
// attribute. Both end with a price cap. The goals are shuffled once, with Python's generator, and a task's id is its
// place in that order. Its type is no_options, one_option, two_options or more_options. With few goals, the arlarena
// rule holds out a fifth, and the original one a tenth and a fifth. A goal that reads like a held-out one joins its
// split. The generated shop's test goals are played in a second shop of new products.
//
// # Pages
//
// A page is its fields, joined by [SEP]. Results come ten to a page and offer an asin, "next >", "< prev" and "back to
// search". An item offers its options' values, "description", "features", "reviews" and "buy now". Any other action
// changes nothing and uses the turn. Chosen options are not shown, and are forgotten on leaving the product.
//
// A search gives the best 50 by BM25, with ties by asin, which we take to be Pyserini's defaults. It covers the name,
// description, first bullet and options. "<q> desks" lists every product of a query, "<c> beauty" of a category, and
// "<r>" 50 at random.
//
// The official prompt drops its history past 13,000 characters. The compact one shows three results, which are clicked
// by number. The plain one has no rules and no list of actions, and in a chat says that a page is the same in place of
// repeating it, so rollout.max_prompt_tokens should hold a whole episode. The anchor is the page as the prompt shows it;
// the finer state adds the product and its chosen options, or the results opened so far.
//
// # The score
//
//	type × (attributes met + options met + price within the cap) / (attributes + options + 1)
//
// An attribute is met if the product's text contains it, or it matches one of the product's own. An option is met if it
// matches a chosen value, after colour words are reduced to the colour. Texts match if thefuzz's token-set ratio is
// above 85. Type compares the nouns of the two products' names: 0 if they share none, 0.1 if under a tenth, 1 if over a
// fifth or with the same query or two parts of a category path, and otherwise 0.5. The official code treats synthetic
// goals' colours unevenly, and so do we: some score below 1 even on their own product.
//
// # Departures from ARLArena
//
//   - Prices are drawn once, and evaluation is a fixed list.
//   - Its nouns are spaCy's and it has 102 colours. We take every word but stop words and numbers, and have 47.
//   - A reply with Chinese characters is valid.
//   - "<r>" draws once, from the episode's seed, not on every page. "<a>" finds nothing.
//   - In Thai, Lao, Khmer and Burmese each letter is a term, not each run of letters.
//   - The page after buying, which the agent never sees, is the asin and the score.
package webshop
