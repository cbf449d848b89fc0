package datadir

// Agent holds the versions that we build of the agent, and what they share.
func (d Dir) Agent() string { return d.join("agent-builds") }
