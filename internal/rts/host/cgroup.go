package host

import (
	"path"
	"strconv"
	"strings"
)

// eachGroup calls f with the folder of the process's cgroup for a controller, and with that of
// each ancestor that it can see.
func eachGroup(read Files, controller string, f func(dir string, v1 bool)) {
	group, v1 := groupOf(read("/proc/self/cgroup"), controller)
	if group == "" {
		return
	}
	for line := range strings.Lines(read("/proc/self/mountinfo")) {
		mount, dir, ok := locateGroup(line, group, controller, v1)
		for ; ok; dir = path.Dir(dir) {
			f(path.Join(mount, dir), v1)
			ok = dir != "/"
		}
	}
}

// groupOf finds the cgroup that a controller governs. A system with both
// versions has the controller in v1 if v1 lists it.
func groupOf(memberships, controller string) (group string, v1 bool) {
	for line := range strings.Lines(memberships) {
		switch fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3); {
		case len(fields) < 3:
		case lists(fields[1], controller):
			return fields[2], true
		case fields[0] == "0":
			group = fields[2]
		}
	}
	return group, false
}

func lists(controllers, one string) bool { return strings.Contains(","+controllers+",", ","+one+",") }

// locateGroup reports whether a line of mountinfo shows the group, and at which
// directory of which mount. A container often mounts only its own subtree.
func locateGroup(line, group, controller string, v1 bool) (mount, dir string, ok bool) {
	before, after, found := strings.Cut(line, " - cgroup")
	if !found {
		return "", "", false
	}
	where, what := strings.Fields(before), strings.Fields(after)
	if len(where) < 5 || len(what) == 0 || v1 == strings.HasPrefix(after, "2 ") || v1 && !lists(what[len(what)-1], controller) {
		return "", "", false
	}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	dir, ok = strings.CutPrefix(group+"/", strings.TrimSuffix(unescape(where[3]), "/")+"/")
	// A group outside the cgroup namespace starts with "..".
	return unescape(where[4]), path.Clean("/" + dir), ok && !strings.HasPrefix(dir, "../")
}

// MemoryLimit is the least memory at which one of the process's cgroups kills or throttles it,
// or zero if none does.
func MemoryLimit(read Files) (least uint64) {
	// Version 1 shows no limit as a number near the largest, and version 2 as a word.
	const unlimited = 1 << 62
	eachGroup(read, "memory", func(dir string, v1 bool) {
		files := []string{"memory.max", "memory.high"}
		if v1 {
			files = []string{"memory.limit_in_bytes"}
		}
		for _, file := range files {
			limit, err := strconv.ParseUint(strings.TrimSpace(read(path.Join(dir, file))), 10, 64)
			if err == nil && limit < unlimited && (least == 0 || limit < least) {
				least = limit
			}
		}
	})
	return least
}
