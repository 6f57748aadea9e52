package host

import (
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
)

// Replace replaces the file at path in one step, where that is possible.
func Replace(path string, text []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	var old syscall.Stat_t
	exists := syscall.Lstat(path, &old) == nil
	if exists && old.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return overwrite(path, text)
	}
	temporary := fmt.Sprintf("%s.%d.tmp", path, syscall.Getpid())
	err := overwrite(temporary, text)
	if errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENAMETOOLONG) {
		return overwrite(path, text)
	}
	if err == nil {
		if exists {
			_ = syscall.Chmod(temporary, old.Mode&0o777)
		}
		err = syscall.Rename(temporary, path)
	}
	if err != nil {
		_ = syscall.Unlink(temporary)
	}
	if errors.Is(err, syscall.EBUSY) { // the file is a mount point
		return overwrite(path, text)
	}
	return err
}

func overwrite(path string, text []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}
