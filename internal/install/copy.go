package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// pending lists the programs that copy would write. One that has yet to be
// built is listed even if it will come out the same.
func (p programs) pending() (targets []string) {
	if p.buildCLI || p.cliSource != "" && !sameProgram(p.cliSource, p.cli) {
		targets = append(targets, p.cli)
	}
	if p.checkout != "" || p.stubSource != "" && !sameProgram(p.stubSource, p.stub) {
		targets = append(targets, p.stub)
	}
	return targets
}

// copy builds and copies what is needed, and records it in the home, which
// must exist. It returns the programs that it wrote.
func (p programs) copy(ctx context.Context, home paths.Home) (written []string, err error) {
	if p.checkout != "" {
		dir, err := os.MkdirTemp("", "aforesaid-build")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		if err := p.build(ctx, dir); err != nil {
			return nil, err
		}
	}
	record, _ := ReadRecord(home)
	record.CLI, record.Stub = p.cli, p.stub
	sources := map[string]string{p.stub: p.stubSource, p.cli: p.cliSource}
	for _, target := range []string{p.stub, p.cli} {
		source := sources[target]
		if source == "" {
			continue
		}
		if !sameProgram(source, target) {
			record.Dirs = append(disk.MissingDirs(target), record.Dirs...)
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
	return written, errors.Join(err, record.save(home), record.addHome(home))
}

// build compiles into dir. "go run" leaves out the stub, and may have used cgo.
func (p *programs) build(ctx context.Context, dir string) error {
	// A clone that git distrusts, such as another user's, would fail at the VCS stamp.
	args := []string{"build", "-buildvcs=false", "-o", dir + string(filepath.Separator), "./cmd/" + stubName}
	p.stubSource = programPath(dir, stubName)
	if p.buildCLI {
		args = append(args, "./cmd/"+cliName)
		p.cliSource = programPath(dir, cliName)
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = p.checkout
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s is not beside this program, and building it in %s failed: %w\n%s", stubName, p.checkout, err, out)
	}
	return nil
}

// copyProgram is atomic, so that a hook that fires meanwhile runs the old program or the new.
func copyProgram(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	var options disk.ReplaceOptions
	if runtime.GOOS == "windows" {
		// A running program cannot be replaced there, but it can be moved.
		options.BeforeRename = func() error {
			_ = os.Remove(target + replacedSuffix)
			_ = os.Rename(target, target+replacedSuffix)
			return nil
		}
		defer func() { _ = os.Remove(target + replacedSuffix) }()
	}
	return disk.Replace(target, options, func(temp *os.File) error {
		_, err := io.Copy(temp, in)
		return errors.Join(err, temp.Chmod(0o755))
	})
}

const replacedSuffix = ".old"

func sameProgram(source, target string) bool {
	info, err := os.Stat(target)
	return err == nil && (runtime.GOOS == "windows" || info.Mode()&0o100 != 0) && digest(source) == digest(target)
}

// digest is empty for a file that cannot be read.
func digest(path string) string {
	sum, _ := disk.Checksum(path)
	return sum
}
