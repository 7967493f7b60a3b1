//! The limits that control groups, of either version, set on the process.
//!
//! A limit holds for all groups below its own, so each counts from the process's group up to the top
//! of what is mounted. That top is the system's under a job scheduler, and the group itself in a
//! container.

use std::fs;
use std::path::{Path, PathBuf};

/// Where the process is in each hierarchy, and where those are mounted.
pub(super) struct Groups<'a> {
    root: &'a Path,
    memberships: String,
    mounts: String,
}

impl Groups<'_> {
    /// `root` is that of the file system.
    pub fn read(root: &Path) -> Groups<'_> {
        let text = |name| {
            let bytes = fs::read(root.join("proc/self").join(name)).unwrap_or_default();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        Groups { root, memberships: text("cgroup"), mounts: text("mountinfo") }
    }

    /// Bytes of memory.
    pub fn memory_limit(&self) -> Option<u64> {
        let first = self.folders(Some("memory")).map(|it| it.join("memory.limit_in_bytes"));
        let second = self.folders(None).map(|it| it.join("memory.max"));
        first.chain(second).filter_map(|path| numbers(&path).first().copied()).min()
    }

    /// Whole cores' worth of time.
    pub fn core_limit(&self) -> Option<u64> {
        let first = self.folders(Some("cpu")).map(|folder| {
            ["cpu.cfs_quota_us", "cpu.cfs_period_us"].map(|it| numbers(&folder.join(it))).concat()
        });
        let second = self.folders(None).map(|folder| numbers(&folder.join("cpu.max")));
        let cores = |figures: Vec<u64>| match figures[..] {
            [quota, period] => quota.checked_div(period),
            _ => None,
        };
        first.chain(second).filter_map(cores).min()
    }

    /// The folders of the process's group and those above it, in the first version's hierarchy of
    /// a controller, or else in the second version's.
    fn folders(&self, controller: Option<&str>) -> impl Iterator<Item = PathBuf> {
        let names_it = |list: &str| list.split(',').any(|it| it == controller.unwrap_or(""));
        let group = self.memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            names_it(controllers).then_some(Path::new(group))
        });
        let place = self.mounts.lines().find_map(|line| {
            let (mount, system) = line.split_once(" - ")?;
            let is_ours = match system.split(' ').collect::<Vec<_>>()[..] {
                ["cgroup", _, options] => names_it(options),
                ["cgroup2", ..] => controller.is_none(),
                _ => false,
            };
            let mut paths = mount.split(' ').skip(3).filter(|_| is_ours).map(unescape);
            let (top, point) = (paths.next()?, paths.next()?);
            Some((self.root.join(point.strip_prefix('/')?), group?.strip_prefix(top).ok()?))
        });
        place.into_iter().flat_map(|(top, group)| group.ancestors().map(move |it| top.join(it)))
    }
}

/// Undoes the kernel's escapes in the paths of a mount.
fn unescape(path: &str) -> String {
    path.replace("\\040", " ").replace("\\134", "\\")
}

/// The numbers in a file. A word for no limit, `max` or `-1`, is none.
fn numbers(path: &Path) -> Vec<u64> {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::Groups;

    fn limits(files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let groups = Groups::read(root.path());
        (groups.memory_limit(), groups.core_limit())
    }

    #[test]
    fn a_job_has_the_tightest_limit_above_its_group() {
        let mounts = "30 25 0:26 / /cg/memory rw shared:9 - cgroup cgroup rw,memory\n\
                      31 25 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n\
                      32 25 0:28 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n";
        let groups = "5:cpuset:/\n4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/slurm/job_7\n0::/\n";
        let found = limits(&[
            ("proc/self/mountinfo", mounts),
            ("proc/self/cgroup", groups),
            ("cg/memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("cg/memory/slurm/job_7/memory.limit_in_bytes", "4096\n"),
            ("cg/memory/slurm/job_7/step_0/memory.limit_in_bytes", "8192\n"),
            ("cg/cpu,cpuacct/slurm/cpu.cfs_quota_us", "350000\n"),
            ("cg/cpu,cpuacct/slurm/cpu.cfs_period_us", "100000\n"),
            ("cg/cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us", "-1\n"),
            ("cg/cpu,cpuacct/slurm/job_7/cpu.cfs_period_us", "100000\n"),
        ]);
        assert_eq!(found, (Some(4096), Some(3)));
    }

    #[test]
    fn a_container_sees_its_own_group_at_the_top() {
        let found = limits(&[
            ("proc/self/mountinfo", "9 1 0:2 /pods/a\\134x2db /cg ro - cgroup cgroup rw,memory\n"),
            ("proc/self/cgroup", "4:memory:/pods/a\\x2db\n"),
            ("cg/memory.limit_in_bytes", "512\n"),
        ]);
        assert_eq!(found, (Some(512), None));
    }

    #[test]
    fn the_second_version_has_one_hierarchy() {
        let found = limits(&[
            ("proc/self/mountinfo", "9 1 0:2 / /cg rw - cgroup2 cgroup2 rw,nsdelegate\n"),
            ("proc/self/cgroup", "0::/system.slice/a.service\n"),
            ("cg/system.slice/memory.max", "1024\n"),
            ("cg/system.slice/cpu.max", "max 100000\n"),
            ("cg/system.slice/a.service/memory.max", "max\n"),
            ("cg/system.slice/a.service/cpu.max", "200000 100000\n"),
        ]);
        assert_eq!(found, (Some(1024), Some(2)));
        assert_eq!(limits(&[]), (None, None));
    }
}
