// Command driver answers the statistics check: for each case on standard input, a line of what package stats makes of it.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"arlarena/internal/stats"
)

func main() {
	var cases []struct {
		A, B, X      []float64
		Wins, Trials int
	}
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		log.Fatal(err)
	}
	for _, c := range cases {
		mean, paired := stats.Mean(c.A), stats.Paired(c.A, c.B)
		share := stats.Share(float64(c.Wins)/float64(c.Trials), c.Trials)
		fmt.Println(mean.Mean, mean.Low, mean.High, paired.Low, paired.High, paired.P, share.Low, share.High, stats.Height(c.X, c.A))
	}
}
