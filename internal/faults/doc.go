// Package faults holds only tests. They put the built binaries through bad networks, kills, bad
// disks and oversized lists, and require that none hangs, loses data or gives a wrong verdict.
//
// By default a seeded sample runs. FAULTS=full runs every case, FAULTS_SEED=N draws other
// samples and moments, and SOAK=10m adds a soak of that length.
package faults
