package e2e

import (
	"encoding/json"
	"strings"

	"aforesaid/internal/install/doctor"
)

// examine checks what holds for every report.
func (u *user) examine() (report doctor.Report) {
	u.t.Helper()
	result := u.Run("doctor", "--json")
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code != map[bool]int{true: 0, false: 1}[report.OK] {
		u.t.Fatalf("doctor: %v: %s", err, result)
	}
	for _, check := range report.Checks {
		if (check.Repair == "") != (check.Result == doctor.OK) {
			u.t.Errorf("a repair belongs to every finding, and to nothing else: %+v", check)
		}
	}
	return report
}

// finds wants one check with that result and all the words.
func (u *user) finds(result string, words ...string) {
	u.t.Helper()
	report := u.examine()
checks:
	for _, check := range report.Checks {
		for _, word := range words {
			if !strings.Contains(check.Agent+" "+check.Name+": "+check.Detail+" "+check.Repair, word) {
				continue checks
			}
		}
		if check.Result == result && (result != doctor.Fail || !report.OK) {
			return
		}
	}
	u.t.Errorf("no %s with %q in %+v", result, words, report)
}

func (u *user) healthy() {
	u.t.Helper()
	if report := u.examine(); !report.OK {
		u.t.Errorf("%+v", report)
	}
}
