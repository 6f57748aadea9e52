package rtsbuild

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// The runtime leans on the internals of Go's, and this file checks each such assumption as
// it builds. What can be seen only in a running program is left to the self-test.

// TestedGo lists the versions that the whole suite runs with.
var TestedGo = []string{"go1.26.8"}

var goVersions sync.Map // by the path of go

// GoVersion returns that of the go on PATH, such as "go1.26.8".
func GoVersion() (string, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return "", err
	}
	if known, found := goVersions.Load(path); found {
		return known.(string), nil
	}
	cmd := exec.Command(path, "env", "GOVERSION")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "GOWORK=off") // where no go.mod asks for another toolchain
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s env GOVERSION: %w", path, err)
	}
	version, _, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	goVersions.Store(path, version)
	return version, nil
}

// redirected are the functions of libc that Go must call, and those of native that get the calls.
var redirected = [][2]string{
	{"pthread_create", "sp_go_thread_create"}, {"pthread_attr_getstacksize", "sp_go_stack_size"},
	{"pthread_getattr_np", "sp_go_thread_attributes"}, {"pthread_key_create", "sp_go_key_create"}, {"mmap", "sp_go_mmap"},
	{"malloc", "sp_go_malloc"}, {"free", "sp_go_free"},
}

// exposed are the symbols of Go's that native refers to.
var exposed = []string{"_rt0_amd64_linux_lib", "runtime.tlsg", "runtime.sigtable", "runtime.text", "runtime.etext", "main.initialised"}

// linknamed are the declarations in Go's runtime that a go:linkname or native takes for its own. The
// linker would not notice another type, nor a variable that is gone.
var linknamed = []string{
	`netpollInited\s+atomic\.Uint32`, `netpollWakeSig\s+atomic\.Uint32`,
	`func entersyscall\(\) \{`, `func entersyscallblock\(\) \{`, `func exitsyscall\(\) \{`, `func gcenable\(\) \{`,
	`type initTask struct \{\s+state uint32 // 0 = uninitialized, 1 = in progress, 2 = done\s+nfns\s+uint32`, `func doInit\(ts \[\]\*initTask\) \{`,
	`type sigTabT struct \{\s+flags int32\s+name\s+string\s+\}`, `_SigNotify\s+= 1 << iota.*\n(\s+_Sig.*\n){6}\s+_SigUnblock`,
}

// sysmonThread is the one, counted from one, that native/gohost/gothreads.c never starts.
const sysmonThread = "2"

// compileGo leaves go.o, in which Go does not start by itself: see native/gohost/go.c.
func (b builder) compileGo() error {
	if err := b.run("go", "build", "-buildmode=c-archive", "-ldflags=-checklinkname=0 -w", "-o", "go.a", "./"+rts+"/link"); err != nil {
		return err
	}
	if err := b.run("ld", "-r", "-o", "go.o", "--whole-archive", "go.a"); err != nil {
		return err
	}
	source, err := b.goSource()
	if err != nil {
		return err
	}
	if err := errors.Join(b.checkSymbols(), checkLinknames(source), b.checkSysmon(), b.shortenGoStart(source)); err != nil {
		version, _ := GoVersion()
		return fmt.Errorf("%s cannot build the runtime, so use %s: %w", version, strings.Join(TestedGo, " or "), err)
	}
	edits := []string{"--remove-section=.init_array"}
	for _, name := range exposed {
		edits = append(edits, "--globalize-symbol="+name)
	}
	for _, names := range redirected {
		edits = append(edits, "--redefine-sym="+names[0]+"="+names[1])
	}
	return b.run("objcopy", append(edits, "go.o")...)
}

func (b builder) symbolsOf(name string) (map[string]elf.Symbol, error) {
	file, err := elf.Open(filepath.Join(b.root, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	list, err := file.Symbols()
	symbols := map[string]elf.Symbol{}
	for _, s := range list {
		symbols[s.Name] = s
	}
	return symbols, err
}

func (b builder) checkSymbols() error {
	symbols, err := b.symbolsOf("go.o")
	if err != nil {
		return err
	}
	for _, names := range redirected {
		if s, found := symbols[names[0]]; !found || s.Section != elf.SHN_UNDEF {
			return fmt.Errorf("it does not call %s", names[0])
		}
	}
	for _, name := range exposed {
		if symbols[name].Section == elf.SHN_UNDEF {
			return fmt.Errorf("it does not define %s", name)
		}
	}
	return nil
}

// goSource returns all the text of Go's runtime.
func (b builder) goSource() ([]byte, error) {
	listing, err := b.output("go", "list", "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "runtime")
	var source []byte
	for path := range strings.Lines(string(listing)) {
		text, _ := os.ReadFile(strings.TrimSuffix(path, "\n")) // one that cannot be read declares nothing
		source = append(source, text...)
	}
	return source, err
}

func checkLinknames(source []byte) error {
	for _, pattern := range linknamed {
		if !regexp.MustCompile(pattern).Match(source) {
			return fmt.Errorf("its runtime has no declaration like %s", pattern)
		}
	}
	return nil
}

func (b builder) checkSysmon() error {
	if err := b.run(b.ghc.CC, "-no-pie", "-o", "sysmon", rts+"/link/probe/sysmon.c", "go.o", "-Wl,--wrap=pthread_create", "-lpthread"); err != nil {
		return err
	}
	symbols, err := b.symbolsOf("sysmon")
	if err != nil {
		return err
	}
	sysmon, found := symbols["runtime.sysmon"]
	if !found {
		return errors.New("it does not define runtime.sysmon")
	}
	thread, err := b.output("./sysmon", fmt.Sprint(sysmon.Value))
	if err == nil && string(thread) != sysmonThread {
		err = fmt.Errorf("sysmon is its thread %s, not %s", thread, sysmonThread)
	}
	return err
}
