//! What this process may use of the machine, and what the machine is.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Assumed where the system does not tell.
const UNKNOWN_MEMORY: u64 = 4 << 30;

fn slurm(name: &str) -> Option<u64> {
    std::env::var(name)
        .ok()?
        .parse()
        .ok()
        .filter(|&value| value > 0)
}

fn slurm_cpus() -> Option<u64> {
    slurm("SLURM_CPUS_PER_TASK").or_else(|| slurm("SLURM_CPUS_ON_NODE"))
}

/// The threads that the affinity mask, the cgroup and Slurm allow.
pub(crate) fn threads() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    slurm_cpus().map_or(allowed, |cpus| allowed.min(cpus as usize))
}

/// The bytes that the machine, the cgroup and Slurm allow.
pub(crate) fn memory() -> u64 {
    let per_cpu =
        slurm("SLURM_MEM_PER_CPU").map(|each| each.saturating_mul(slurm_cpus().unwrap_or(1)));
    let job = slurm("SLURM_MEM_PER_NODE")
        .or(per_cpu)
        .map(|mebibytes| mebibytes.saturating_mul(1 << 20));
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = [job, cgroup_memory(&groups, Path::new("/sys/fs/cgroup"))];
    limits
        .into_iter()
        .flatten()
        .fold(installed_memory().unwrap_or(UNKNOWN_MEMORY), u64::min)
}

fn field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let line = text.lines().find(|line| line.starts_with(name))?;
    Some(line.split_once(':')?.1.trim().into())
}

fn installed_memory() -> Option<u64> {
    Some(
        field("/proc/meminfo", "MemTotal")?
            .strip_suffix(" kB")?
            .parse::<u64>()
            .ok()?
            << 10,
    )
}

/// The lowest limit of the process's own groups and their ancestors, in either version of cgroups.
fn cgroup_memory(groups: &str, root: &Path) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (tree, files): (_, &[&str]) = match controllers {
            "" => (root.into(), &["memory.max", "memory.high"]),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (root.join("memory"), &["memory.limit_in_bytes"])
            }
            _ => return None,
        };
        let dirs = Path::new(group.trim_start_matches('/'))
            .ancestors()
            .map(|group| tree.join(group));
        let paths = dirs.flat_map(|dir| files.iter().map(move |file| dir.join(file)));
        paths
            .filter_map(|path| fs::read_to_string(path).ok()?.trim().parse::<u64>().ok())
            .min()
    };
    groups.lines().filter_map(limit_of).min()
}

/// The processor, cores, memory and system, for provenance. It names no host and no user.
pub(crate) fn description() -> String {
    let processor =
        field("/proc/cpuinfo", "model name").unwrap_or_else(|| "unknown processor".into());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let memory = installed_memory().map_or(String::new(), |bytes| {
        format!(", {} GiB", bytes.div_ceil(1 << 30))
    });
    format!(
        "{processor}, {cores} cores{memory}, {} {}",
        std::env::consts::OS,
        std::env::consts::ARCH
    )
}

pub(crate) fn host_name() -> String {
    rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned()
}

/// Differs between machines and between starts of one machine, but not between containers.
pub(crate) fn boot_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id")
        .map_or_else(|_| host_name(), |id| id.trim().into())
}

pub(crate) fn now_unix() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |since| since.as_secs())
}

/// The processor time of all of this process's threads.
pub(crate) fn cpu_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime)
        .try_into()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_a_group_and_its_ancestors_holds() {
        let root = tempfile::tempdir().unwrap();
        let files = [
            ("memory.max", "max"),
            ("slurm/memory.max", "3000"),
            ("slurm/job/memory.max", "max"),
            ("other/memory.max", "1"),
            ("memory/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/job/memory.limit_in_bytes", "2000"),
        ];
        for (name, limit) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{limit}\n")).unwrap();
        }
        assert_eq!(cgroup_memory("0::/slurm/job\n", root.path()), Some(3000));
        assert_eq!(
            cgroup_memory("5:cpu:/other\n4:memory:/job\n0::/\n", root.path()),
            Some(2000)
        );
        assert_eq!(cgroup_memory("0::/\n", root.path()), None);
    }
}
