//go:build !linux

package process

import "syscall"

// Only Linux lets a process adopt orphans. Elsewhere the process group is all we can end.

func adoptDescendants() (*syscall.SysProcAttr, error) { return nil, nil }

func children() []int { return nil }
