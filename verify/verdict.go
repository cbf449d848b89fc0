// Package verify decides, for each client, whether a marketplace entry installs.
//
// It reads only through [io/fs.FS], so a folder, a git tree and a zip give equal
// reports. Faults in the input are findings; a returned error means that the
// check could not run.
package verify

// Verdict says whether a client installs an entry. It never says that doing so is safe.
type Verdict string

// An outage is Unknown: neither a pass nor a broken entry.
const (
	Yes     Verdict = "yes"
	No      Verdict = "no"
	Unknown Verdict = "unknown"
)

// Verdicts holds one verdict for each client that was asked.
type Verdicts map[Client]Verdict
