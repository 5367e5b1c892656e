// Package system runs the service under a real "systemd --user". It needs the
// namespaces and the cgroup that .ci/systemd sets up.
package system
