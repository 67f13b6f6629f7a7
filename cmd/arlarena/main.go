// Command arlarena trains language-model agents with multi-turn reinforcement learning.
package main

import "arlarena/cli"

func main() { cli.Main() }
