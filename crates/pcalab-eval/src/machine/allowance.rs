//! How much more memory this process may take: what is free, within its `ulimit`s and its cgroups.

use std::fs;
use std::path::{Path, PathBuf};

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// What the buffers of a file, a sample of its rows and the diagnoses take, at most.
const BUFFER_BYTES: u64 = 150_000_000;

/// A small job wakes few threads, so it is left this much even if all of them could reserve it.
const SMALL_JOB_BYTES: u64 = 64_000_000;

/// Each `ulimit` on memory, as `/proc/self/limits` names it, and the line of `/proc/self/status`
/// that counts against it.
const ADDRESS_SPACE: (&str, &str) = ("Max address space", "VmSize:");
const DATA_SIZE: (&str, &str) = ("Max data size", "VmData:");

/// What one version of cgroups calls the files of its memory controller.
struct Controller {
    limits: &'static [&'static str],
    usage: &'static str,
    /// The lines of `memory.stat` for cached files, which are dropped before a limit is enforced.
    cache: [&'static str; 2],
}

const VERSION_1: Controller = Controller {
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    cache: ["total_active_file ", "total_inactive_file "],
};

/// Past `memory.high` a process is not killed, but it is slowed to a crawl.
const VERSION_2: Controller = Controller {
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    cache: ["active_file ", "inactive_file "],
};

/// The memory to plan on: most of what is free, and at most the [`allowed_memory`]. `None` if neither
/// is known.
pub fn available_memory() -> Option<u64> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let free = System::new_with_specifics(wanted).ok().map(|system| system.available_memory());
    free.filter(|&bytes| bytes > 0).map(usable).into_iter().chain(allowed_memory()).min()
}

/// Most of what the limits on this process leave it, if it has any. They are `ulimit -v`, `ulimit -d`,
/// and those on its cgroup and every cgroup above that, as containers, Slurm and systemd set them.
pub fn allowed_memory() -> Option<u64> {
    // Asking rayon from outside a pool would start its global one.
    let pool = rayon::current_thread_index().map(|_| rayon::current_num_threads() as u64);
    headroom(Path::new("/"), pool).map(usable)
}

/// How many threads a `ulimit` leaves room for, if that is fewer than the cores. Their scratch
/// space gets up to a quarter of it.
pub fn affordable_threads() -> Option<usize> {
    let root = Path::new("/");
    let count = (ulimits_headroom(root)? / 4).checked_div(scratch_bytes(root))?.max(1) as usize;
    let cores = std::thread::available_parallelism().ok()?.get();
    if count < cores { Some(count) } else { None }
}

/// Under `ulimit -v`, has all threads share one heap. The C library would otherwise reserve 64 MB of
/// the address space for each. It affects the whole process, so it is for a program to call as it starts.
pub fn spare_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if ulimit_headroom(Path::new("/"), ADDRESS_SPACE).is_some() {
        // SAFETY: it takes no pointer, and only changes where later allocations are made.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

/// Estimates are rough, and leave out the buffers. Where those would take everything, the data is
/// small and so are they.
fn usable(bytes: u64) -> u64 {
    bytes.saturating_sub(BUFFER_BYTES).max(bytes / 4).min(bytes / 5 * 4)
}

/// The least that any limit leaves, by the files under `root`. The work is done by a `pool` of so
/// many threads, or else by any that the process has.
fn headroom(root: &Path, pool: Option<u64>) -> Option<u64> {
    let beside_scratch = |bytes: u64| {
        let threads = pool.or_else(|| number_in(root.join("proc/self/status"), "Threads:"));
        let scratch = threads.unwrap_or(1) * scratch_bytes(root);
        bytes.saturating_sub(scratch).max(bytes.min(SMALL_JOB_BYTES))
    };
    ulimits_headroom(root).map(beside_scratch).into_iter().chain(cgroup_headroom(root)).min()
}

/// What faer reserves on each thread that multiplies matrices: twice the largest cache. Little of it is
/// touched, so only a `ulimit` counts it.
fn scratch_bytes(root: &Path) -> u64 {
    let size = fs::read_to_string(root.join("sys/devices/system/cpu/cpu0/cache/index3/size"));
    let kibibytes = size.ok().and_then(|size| size.trim().strip_suffix('K')?.parse::<u64>().ok());
    2 * 1024 * kibibytes.unwrap_or(0)
}

/// The number after the `key` that starts a line of `file`. A word such as `unlimited` or `max` is `None`.
fn number_in(file: PathBuf, key: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
    rest.split_whitespace().next()?.parse().ok()
}

fn ulimits_headroom(root: &Path) -> Option<u64> {
    [ADDRESS_SPACE, DATA_SIZE].into_iter().filter_map(|limit| ulimit_headroom(root, limit)).min()
}

fn ulimit_headroom(root: &Path, (limit, usage): (&str, &str)) -> Option<u64> {
    let limit = number_in(root.join("proc/self/limits"), limit)?;
    let kibibytes = number_in(root.join("proc/self/status"), usage).unwrap_or(0);
    Some(limit.saturating_sub(1024 * kibibytes))
}

fn cgroup_headroom(root: &Path) -> Option<u64> {
    let memberships = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let mounts = fs::read_to_string(root.join("proc/self/mountinfo")).ok()?;
    mounts.lines().filter_map(|mount| headroom_in_mount(root, mount, &memberships)).min()
}

/// For one line of `mountinfo`, which reads `ID PARENT DEVICE TOP FOLDER … - KIND SOURCE OPTIONS`.
/// The cgroup `TOP` is the one that appears at `FOLDER`, and in a container it is not the root.
fn headroom_in_mount(root: &Path, mount: &str, memberships: &str) -> Option<u64> {
    let lists_memory = |list: &str| list.split([',', ' ']).any(|name| name == "memory");
    let (place, description) = mount.split_once(" - ")?;
    let (controller, is_its_line): (_, &dyn Fn(&str) -> bool) = match description.split_once(' ')? {
        ("cgroup2", _) => (VERSION_2, &str::is_empty),
        ("cgroup", options) if lists_memory(options) => (VERSION_1, &lists_memory),
        _ => return None,
    };
    // A membership reads `ID:CONTROLLERS:CGROUP`.
    let own = memberships.lines().find_map(|line| {
        let (controllers, cgroup) = line.split_once(':')?.1.split_once(':')?;
        if is_its_line(controllers) { Some(Path::new(cgroup)) } else { None }
    })?;
    let mut fields = place.split(' ').skip(3);
    let top = fields.next()?;
    let folder = root.join(fields.next()?.trim_start_matches('/'));
    let below = own.strip_prefix(top).unwrap_or(Path::new(""));
    below.ancestors().filter_map(|cgroup| controller.headroom(&folder.join(cgroup))).min()
}

impl Controller {
    /// What the limits of the cgroup in `folder` leave, after all of its processes.
    fn headroom(&self, folder: &Path) -> Option<u64> {
        let limit = self.limits.iter().filter_map(|file| number_in(folder.join(file), "")).min()?;
        let usage = number_in(folder.join(self.usage), "").unwrap_or(0);
        let cache = self.cache.iter().filter_map(|key| number_in(folder.join("memory.stat"), key));
        Some(limit.saturating_sub(usage.saturating_sub(cache.sum())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOUNT_2: &str = "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

    fn headroom_among(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{content}\n")).unwrap();
        }
        headroom(root.path(), None)
    }

    #[test]
    fn the_tightest_of_a_cgroup_and_its_ancestors_counts() {
        let job = [
            ("proc/self/cgroup", "0::/slurm/job/step"),
            ("proc/self/mountinfo", MOUNT_2),
            ("sys/fs/cgroup/slurm/other/memory.max", "5"),
            ("sys/fs/cgroup/slurm/job/step/memory.max", "max"),
            ("sys/fs/cgroup/slurm/job/step/memory.current", "100"),
        ];
        assert_eq!(headroom_among(&job), None);
        let parent = [
            ("sys/fs/cgroup/slurm/job/memory.max", "1000"),
            ("sys/fs/cgroup/slurm/job/memory.current", "900"),
            ("sys/fs/cgroup/slurm/job/memory.stat", "anon 300\ninactive_file 400\nactive_file 200"),
        ];
        assert_eq!(headroom_among(&[&job[..], &parent].concat()), Some(700));
        let own = [("sys/fs/cgroup/slurm/job/step/memory.high", "600")];
        assert_eq!(headroom_among(&[&job[..], &parent, &own].concat()), Some(500));
    }

    #[test]
    fn a_container_under_version_1_sees_only_part_of_the_tree() {
        let mounts = "35 30 0:31 /docker/ab /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu\n\
                      36 30 0:32 /docker/ab /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory";
        let found = headroom_among(&[
            ("proc/self/cgroup", "5:cpu:/docker/ab\n4:memory:/docker/ab/task\n0::/"),
            ("proc/self/mountinfo", mounts),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000"),
            ("sys/fs/cgroup/memory/task/memory.limit_in_bytes", "2000"),
            ("sys/fs/cgroup/memory/task/memory.usage_in_bytes", "800"),
            ("sys/fs/cgroup/memory/task/memory.stat", "inactive_file 1\ntotal_inactive_file 300"),
        ]);
        assert_eq!(found, Some(1500));
    }

    #[test]
    fn each_ulimit_is_held_against_its_own_usage() {
        let under = |data: &str, space: &str| {
            let limits = format!(
                "Max data size  {data}  unlimited  bytes\nMax address space  {space}  unlimited  bytes"
            );
            let status = "VmSize:\t  3 kB\nVmData:\t  1 kB";
            headroom_among(&[("proc/self/limits", &limits), ("proc/self/status", status)])
        };
        assert_eq!(under("unlimited", "unlimited"), None);
        assert_eq!(under("5000", "unlimited"), Some(5000 - 1024));
        assert_eq!(under("5000", "5000"), Some(5000 - 3072));
        assert_eq!(under("unlimited", "2000"), Some(0));
    }

    #[test]
    fn a_ulimit_must_also_cover_the_scratch_space_of_each_thread() {
        let found = headroom_among(&[
            ("proc/self/limits", "Max data size  1073741824  unlimited  bytes"),
            ("proc/self/status", "VmData:\t0 kB\nThreads:\t4"),
            ("sys/devices/system/cpu/cpu0/cache/index3/size", "32768K"),
        ]);
        assert_eq!(found, Some((1024 - 4 * 64) << 20));
    }
}
