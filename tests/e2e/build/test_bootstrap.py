"""How ./bootstrap installs packages, seen through stand-ins for the package managers."""
import harness

LOGGER = 'echo "${0##*/} $*"\n'


class Install(harness.TestCase):
    def install(self, programs, *packages, user_id=0, status=0):
        """On a machine that has the package `present` and only these programs."""
        bodies = {"id": f"echo {user_id}\n", "env": 'shift; exec "$@"\n',
                  "dpkg-query": 'case $3 in present) echo installed ;; removed) echo config-files ;; esac\n',
                  "rpm": '[ "$3" = present ]\n'}
        for name in ("id", "env", *programs):
            self.script(name, "#!/bin/sh\n" + bodies.get(name, LOGGER))
        return self.execute("/bin/sh", harness.SOURCE_DIR / "bootstrap", "--install", *packages,
                            env={"PATH": self.folder}, status=status)

    def test_apt_gets_only_what_is_missing(self):
        result = self.install(["apt-get", "dpkg-query", "sudo"], "absent", "present", "removed")
        self.assertEqual(result.stderr, "bootstrap: installing with apt-get: absent removed\n")
        self.assertEqual(result.stdout, "apt-get -q update\n"
                                        "apt-get -q install -y --no-install-recommends absent removed\n")

    def test_nothing_is_missing(self):
        result = self.install(["apt-get", "dpkg-query"], "present", user_id=1000)
        self.assertEqual(result.stdout + result.stderr, "")

    def test_dnf_through_sudo(self):
        result = self.install(["dnf", "rpm", "sudo"], "present", "absent", user_id=1000)
        self.assertEqual(result.stdout, "sudo dnf install -y absent\n")

    def test_no_way_to_become_root(self):
        result = self.install(["dnf", "rpm"], "absent", user_id=1000, status=1)
        self.assertRegex(result.stderr, "absent\n.*no sudo")

    def test_unknown_package_manager(self):
        self.assertIn("neither apt nor dnf", self.install([], "absent").stderr)
