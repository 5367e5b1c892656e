package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"aforesaid/internal/base/paths"
)

// Pending lists the programs that Place would write. One that has yet to be
// built is listed even if it will come out the same.
func (p Programs) Pending() (paths []string) {
	if p.buildCLI || p.cliSource != "" && !sameProgram(p.cliSource, p.CLI) {
		paths = append(paths, p.CLI)
	}
	if p.Checkout != "" || p.stubSource != "" && !sameProgram(p.stubSource, p.Stub) {
		paths = append(paths, p.Stub)
	}
	return paths
}

// Place builds and copies what is needed, and records it in the home, which
// must exist. It returns the programs that it wrote.
func (p Programs) Place(ctx context.Context, home paths.Home) (written []string, err error) {
	if p.Checkout != "" {
		dir, err := os.MkdirTemp("", "aforesaid-build")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		if err := p.build(ctx, dir); err != nil {
			return nil, err
		}
	}
	record, _ := Installed(home)
	record.CLI, record.Stub = p.CLI, p.Stub
	for _, pair := range [][2]string{{p.stubSource, p.Stub}, {p.cliSource, p.CLI}} {
		source, target := pair[0], pair[1]
		if source == "" {
			continue
		}
		if !sameProgram(source, target) {
			record.Dirs = append(missingDirs(filepath.Dir(target)), record.Dirs...)
			if err = copyProgram(source, target); err != nil {
				err = fmt.Errorf("install %s: %w", target, err)
				break
			}
			written = append(written, target)
		}
		if !isLink(target) {
			record.Copies[target] = digest(target)
		}
	}
	return written, errors.Join(err, record.Save(home), record.enrol(home))
}

// build compiles into dir. "go run" leaves out the stub, and may have used cgo.
func (p *Programs) build(ctx context.Context, dir string) error {
	// A clone that git distrusts, such as another user's, would fail at the VCS stamp.
	args := []string{"build", "-buildvcs=false", "-o", dir + string(filepath.Separator), "./cmd/" + stubName}
	if p.stubSource = program(dir, stubName); p.buildCLI {
		args, p.cliSource = append(args, "./cmd/"+cliName), program(dir, cliName)
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = p.Checkout, append(os.Environ(), "CGO_ENABLED=0", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s is not beside this program, and building it in %s failed: %w\n%s", stubName, p.Checkout, err, out)
	}
	return nil
}

// copyProgram renames a whole copy into place, so that a hook that fires
// meanwhile runs the old program or the new.
func copyProgram(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(target), ".aforesaid-*.tmp")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = io.Copy(temp, in)
	if err = errors.Join(err, temp.Chmod(0o755), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		// A running program cannot be replaced there, but it can be moved.
		_ = os.Remove(target + retiredSuffix)
		_ = os.Rename(target, target+retiredSuffix)
		defer func() { _ = os.Remove(target + retiredSuffix) }()
	}
	return os.Rename(temp.Name(), target)
}

const retiredSuffix = ".old"

func sameProgram(source, target string) bool {
	info, err := os.Stat(target)
	return err == nil && (runtime.GOOS == "windows" || info.Mode()&0o100 != 0) && digest(source) == digest(target)
}

// digest is empty for a file that cannot be read.
func digest(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// missingDirs lists dir and its parents while they do not exist.
func missingDirs(dir string) (dirs []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dirs = append(dirs, dir)
	}
	return dirs
}
