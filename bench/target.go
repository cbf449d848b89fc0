package main

import "fmt"

const megabyte = 1_000_000

// target judges our cost, beside the peer's.
type target func(ours, peer cost) outcome

type outcome struct {
	wanted, found string
	met           bool
}

func faster(times float64) target {
	return func(ours, peer cost) outcome {
		ratio := float64(peer.wall) / float64(ours.wall)
		return outcome{fmt.Sprintf("%g× faster", times), fmt.Sprintf("%.2f×", ratio), ratio >= times}
	}
}

func lessDisk(times float64) target {
	return func(ours, peer cost) outcome {
		ratio := float64(peer.disk) / float64(ours.disk)
		return outcome{fmt.Sprintf("1/%g of the disk", times), fmt.Sprintf("1/%.1f", ratio), ratio >= times}
	}
}

func memoryUnder(limit int64) target {
	return func(ours, _ cost) outcome {
		return outcome{"under " + size(limit) + " of memory", size(ours.memory), ours.memory < limit}
	}
}
