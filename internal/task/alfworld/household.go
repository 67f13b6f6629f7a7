package alfworld

import (
	"slices"
	"strings"
)

// A family is some kinds of object, and the receptacles where they are kept, likeliest and quickest to search first.
// The expert searches in this order, and starter games keep their objects in these places alone.
type family struct{ kinds, places []string }

func keptIn(kinds, places string) family {
	return family{strings.Fields(kinds), strings.Fields(places)}
}

var families = []family{
	keptIn("apple bread egg lettuce potato tomato", "countertop diningtable fridge sinkbasin garbagecan microwave sidetable"),
	keptIn("mug", "countertop diningtable coffeemachine desk sidetable dresser shelf fridge sinkbasin microwave cabinet"),
	keptIn("bowl cup glassbottle plate winebottle", "countertop diningtable desk coffeetable sidetable dresser shelf fridge sinkbasin microwave cabinet"),
	keptIn("kettle pan pot", "stoveburner countertop diningtable fridge cabinet"),
	keptIn("butterknife fork knife ladle spatula spoon", "countertop diningtable sinkbasin sidetable drawer"),
	keptIn("peppershaker saltshaker", "countertop diningtable sidetable shelf cabinet drawer"),
	keptIn("cloth dishsponge soapbar", "countertop diningtable toilet bathtubbasin sinkbasin cart shelf garbagecan cabinet drawer"),
	keptIn("candle soapbottle spraybottle tissuebox", "countertop diningtable toilet desk coffeetable sidetable dresser cart shelf garbagecan cabinet drawer"),
	keptIn("toiletpaper", "countertop toilet toiletpaperhanger cart shelf garbagecan cabinet drawer"),
	keptIn("handtowel", "handtowelholder countertop cabinet"),
	keptIn("towel", "towelholder countertop cabinet"),
	keptIn("book box laptop newspaper pillow teddybear", "bed sofa armchair desk coffeetable diningtable countertop sidetable dresser ottoman"),
	keptIn("cd cellphone creditcard keychain pen pencil remotecontrol watch", "desk coffeetable diningtable countertop sidetable dresser sofa armchair bed shelf drawer garbagecan safe"),
	keptIn("alarmclock desklamp statue vase", "desk coffeetable diningtable countertop sidetable dresser shelf"),
}

func likelyPlaces(kind string) []string {
	for _, f := range families {
		if slices.Contains(f.kinds, kind) {
			return f.places
		}
	}
	return nil
}

// traits gives the starter domain's one-place predicates, and the kinds of which each holds.
var traits = []struct {
	predicate string
	kinds     []string
}{
	{"washable", strings.Fields("apple egg lettuce potato tomato mug bowl cup plate kettle pan pot fork knife spoon cloth dishsponge soapbar")},
	{"warmable", strings.Fields("apple bread egg potato tomato mug cup plate")},
	{"chillable", strings.Fields("apple bread egg lettuce potato tomato mug bowl cup plate pan pot")},
	{"cuttable", strings.Fields("apple bread lettuce potato tomato")},
	{"blade", []string{"knife"}},
	{"lamp", []string{"desklamp"}},
	{"door", strings.Fields("cabinet drawer fridge microwave safe")},
	{"washes", []string{"sinkbasin"}},
	{"warms", []string{"microwave"}},
	{"chills", []string{"fridge"}},
}

func hasTrait(kind, predicate string) bool {
	for _, t := range traits {
		if t.predicate == predicate {
			return slices.Contains(t.kinds, kind)
		}
	}
	return false
}

// A room has each of its fixtures, at most one of each extra, and any amount of storage.
type room struct{ fixtures, extras, storage, objects []string }

func furnished(fixtures, extras, storage, objects string) *room {
	return &room{strings.Fields(fixtures), strings.Fields(extras), strings.Fields(storage), strings.Fields(objects)}
}

var (
	kitchen = furnished("countertop fridge microwave sinkbasin", "coffeemachine countertop diningtable garbagecan stoveburner", "cabinet drawer shelf",
		"apple bread egg lettuce potato tomato mug bowl cup plate kettle pan pot fork knife spoon saltshaker dishsponge")
	bathroom = furnished("countertop sinkbasin toilet", "bathtubbasin cart garbagecan toiletpaperhanger towelholder", "cabinet drawer shelf",
		"candle cloth dishsponge soapbar soapbottle spraybottle toiletpaper towel")
	bedroom = furnished("bed desk", "armchair dresser garbagecan safe sidetable", "drawer shelf",
		"alarmclock book cd cellphone keychain laptop mug pen pillow")
	livingRoom = furnished("coffeetable sofa", "armchair diningtable dresser garbagecan sidetable", "cabinet drawer shelf",
		"book creditcard keychain laptop newspaper pillow remotecontrol statue vase watch")
)

// settings gives each chore its rooms, the trait that its object needs, and the starter domain's goal.
var settings = map[*chore]struct {
	rooms       []*room
	trait, goal string
}{
	pickAndPlace: {[]*room{kitchen, bathroom, bedroom, livingRoom}, "", placedGoal("")},
	cleaning:     {[]*room{kitchen, kitchen, bathroom}, "washable", placedGoal("(washed ?o)")},
	heating:      {[]*room{kitchen}, "warmable", placedGoal("(warm ?o)")},
	cooling:      {[]*room{kitchen}, "chillable", placedGoal("(chilled ?o)")},
	pickTwo: {
		[]*room{kitchen, bathroom, bedroom, livingRoom}, "",
		placedGoal("(exists (?other - thing) (and (inside ?other ?r) (thingkind ?other %[1]s) (not (= ?o ?other))))"),
	},
	lookInLight: {
		[]*room{bedroom, livingRoom}, "",
		`(exists (?a - agent ?o ?light - thing ?r - furniture ?s - spot) (and (carries ?a ?o) (thingkind ?o %[1]s)
  (lit ?light) (thingkind ?light %[2]s) (inside ?light ?r) (stands ?r ?s) (at ?a ?s)))`,
	},
}

func placedGoal(more string) string {
	return "(exists (?o - thing ?r - furniture) (and (thingkind ?o %[1]s) (inside ?o ?r) (furniturekind ?r %[2]s) " + more + "))"
}
