package delivery

import "os"

func ownedByUser(home string) bool {
	info, err := os.Stat(home)
	return err == nil && info.IsDir()
}
