// ends HOW: allocates a block of 1000000 bytes with malloc, and ends in that way.
package main

// #include <stdlib.h>
import "C"

import (
	"os"
	"syscall"
)

func main() {
	C.malloc(1000000)
	switch os.Args[1] {
	case "exit":
		for i := 0; i < 4; i++ {
			go os.Exit(3)
		}
		os.Exit(3)
	case "panic":
		panic("on purpose")
	case "kill":
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
}
