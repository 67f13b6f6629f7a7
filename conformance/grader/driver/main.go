// Command driver grades the [gold, answer] pairs on its standard input, and prints the verdicts.
package main

import (
	"encoding/json"
	"log"
	"os"

	"arlarena/internal/grader"
)

func main() {
	var pairs [][2]string
	if err := json.NewDecoder(os.Stdin).Decode(&pairs); err != nil {
		log.Fatal(err)
	}
	verdicts := make([]bool, len(pairs))
	for i, pair := range pairs {
		verdicts[i] = grader.Equivalent(pair[0], grader.Extract(`\boxed{`+pair[1]+`}`))
	}
	if err := json.NewEncoder(os.Stdout).Encode(verdicts); err != nil {
		log.Fatal(err)
	}
}
