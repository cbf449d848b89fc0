package gitfs

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// inetd runs a command for each connection to a loopback port, and counts them.
func inetd(t *testing.T, command ...string) (address string, connections *atomic.Int32) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	connections = new(atomic.Int32)
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			socket, _ := conn.(*net.TCPConn).File()
			cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
			cmd.Stdin, cmd.Stdout = socket, socket
			_ = cmd.Start()
			socket.Close()
			conn.Close()
			wg.Go(func() { _ = cmd.Wait() })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		wg.Wait()
	})
	return listener.Addr().String(), connections
}

// newSSHD starts OpenSSH's server, and returns a client command that it admits.
func newSSHD(t *testing.T, settings string) (address, client string, connections *atomic.Int32) {
	t.Helper()
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		testenv.Absent(t, "sshd")
	}
	dir := t.TempDir()
	key := filepath.Join(dir, "key")
	must(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	public, err := os.ReadFile(key + ".pub")
	must(t, err)
	gittest.Files{
		"known":  "* " + string(public),
		"config": fmt.Sprintf("HostKey %s\nAuthorizedKeysFile %[1]s.pub\nStrictModes no\nUsePAM no\nKexAlgorithms curve25519-sha256\n%s\n", key, settings),
	}.WriteInto(t, dir)
	if out, err := exec.Command(sshd, "-t", "-f", dir+"/config").CombinedOutput(); err != nil {
		testenv.Absent(t, "an sshd that can run here: "+string(out))
	}
	address, connections = inetd(t, sshd, "-i", "-f", dir+"/config")
	return address, fmt.Sprintf("ssh -F none -o IdentityAgent=none -o UserKnownHostsFile=%s/known -i %s", dir, key), connections
}

func TestOpenSSH(t *testing.T) {
	for name, settings := range map[string]string{"v2": "AcceptEnv GIT_PROTOCOL", "v0": ""} {
		t.Run(name, func(t *testing.T) {
			host := newHost(t)
			repo := sampleRepo(host)
			repo.Git("config", "uploadpack.allowFilter", "true")
			address, client, connections := newSSHD(t, settings)
			withoutRewrites(t, host)
			host.Configure("core.sshCommand", client)
			url := "ssh://" + address + repo.Dir

			if !readSample(t, Remote{URL: url}).Private() || connections.Load() != 1 {
				t.Errorf("not private, or %d logins", connections.Load())
			}
			_, err := tryOpen(t, newSession(t, Options{}), Remote{URL: url + "/gone"}, "")
			wantKind(t, err, ErrNotFound, "no such repository")

			t.Setenv("GIT_SSH_COMMAND", strings.Replace(client, "/known", "/unknown", 1))
			_, err = tryOpen(t, newSession(t, Options{}), Remote{URL: url}, "")
			wantKind(t, err, nil, "Host key verification failed")
			t.Setenv("GIT_SSH_COMMAND", client+" -o PubkeyAuthentication=no")
			_, err = tryOpen(t, newSession(t, Options{}), Remote{URL: url}, "")
			wantKind(t, err, nil, "Permission denied")
		})
	}
}

// localSSH stands in for ssh and its server: it runs the command on this machine.
func localSSH(t *testing.T, host *gittest.Host, before string) {
	t.Helper()
	withoutRewrites(t, host)
	t.Setenv("GIT_SSH_COMMAND", script(t, "wrapper", before+"\n"+`[ $# = 2 ] && exec sh -c "$2"`))
}

func TestRefsOverPipes(t *testing.T) {
	for name, before := range map[string]string{"v2": "", "v0": "unset GIT_PROTOCOL"} {
		t.Run("ssh "+name, func(t *testing.T) {
			host := newHost(t)
			repo := host.Repo("github.com/o/r")
			localSSH(t, host, before)
			checkRefs(t, repo, "me@forge.test:"+repo.Dir)
		})
	}
	t.Run("git daemon", func(t *testing.T) {
		host := newHost(t)
		repo := host.Repo("github.com/o/r")
		withoutRewrites(t, host)
		address, _ := inetd(t, "git", "daemon", "--inetd", "--log-destination=none", "--export-all", "--base-path="+host.Root)
		checkRefs(t, repo, "git://"+address+"/github.com/o/r.git")
		s := newSession(t, Options{})
		if open(t, s, Remote{URL: "git://" + address + "/github.com/o/r"}, "").Private() {
			t.Error("marked private")
		}
		_, err := tryOpen(t, s, Remote{URL: "git://" + address + "/gone"}, "")
		wantKind(t, err, ErrNotFound, "no such repository")
	})
}

func TestAPathIsNoShellCommand(t *testing.T) {
	host := newHost(t)
	localSSH(t, host, "")
	odd := filepath.Join(t.TempDir(), "it's $(false); a! name")
	must(t, os.Rename(sampleRepo(host).Dir, odd))
	readSample(t, Remote{URL: "me@forge.test:" + odd})
}

func TestASilentSSHIsEnded(t *testing.T) {
	localSSH(t, newHost(t), `[ "$1" = -G ] || sleep 600`)
	_, err := tryOpen(t, newSession(t, Options{Silence: shortSilence}), Remote{URL: "me@forge.test:r"}, "")
	wantKind(t, err, nil, "did not answer")
}

func TestSSHIsHeldToTheAddressThatWasChecked(t *testing.T) {
	withoutRewrites(t, newHost(t))
	args := filepath.Join(t.TempDir(), "args")
	t.Setenv("GIT_SSH", script(t, "ssh", `[ "$1" = -G ] && printf 'hostname forge.test\nport 2222\n' && exit; echo "$@" >`+args))
	_, err := tryOpen(t, newSession(t, Options{lookup: resolvesTo("203.0.113.7")}), Remote{URL: "ssh://me@forge.test:2222/r", NamedBy: publicList}, "")
	wantKind(t, err, nil, "not git's protocol")
	if got, _ := os.ReadFile(args); !strings.Contains(string(got), "-o HostName=203.0.113.7 -o HostKeyAlias=[forge.test]:2222 me@forge.test git-upload-pack '/r'") {
		t.Errorf("ssh got %s", got)
	}
}
