// Command starters writes the first starter games into a folder, so that the official engine can play them too.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"arlarena/internal/task/alfworld"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: starters FOLDER COUNT")
	}
	count, err := strconv.Atoi(os.Args[2])
	for i := 0; i < count && err == nil; i++ {
		var content []byte
		if content, err = alfworld.StarterFile(i); err == nil {
			err = os.WriteFile(filepath.Join(os.Args[1], fmt.Sprintf("starter-%d.tw-pddl", i)), content, 0o644)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}
