package delivery

import "os"

func ours(home string) bool {
	info, err := os.Stat(home)
	return err == nil && info.IsDir()
}
