//! Facts about the machine, and about how much of it this process may use.
//!
//! In a container or a batch job the process has only a part of the machine. Its limits then come
//! from Linux's control groups (cgroups), or from the variables that the Slurm scheduler sets.

use rustix::time::{ClockId, clock_gettime};
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The memory that is assumed where the system does not say how much it has.
const ASSUMED_MEMORY: u64 = 4 << 30;

/// The number of threads that the affinity mask, the cgroup and Slurm all allow.
pub(crate) fn threads() -> usize {
    match slurm_cpus() {
        Some(cpus) => available_cores().min(cpus as usize),
        None => available_cores(),
    }
}

/// The bytes of memory that the machine, the cgroup and Slurm all allow.
pub(crate) fn memory() -> u64 {
    let mut allowed = installed_memory().unwrap_or(ASSUMED_MEMORY);
    if let Some(limit) = slurm_memory() {
        allowed = allowed.min(limit);
    }
    let cgroups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    if let Some(limit) = cgroup_memory(&cgroups, Path::new("/sys/fs/cgroup")) {
        allowed = allowed.min(limit);
    }
    allowed
}

fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The number in one of Slurm's variables. Slurm uses zero to mean that there is no limit.
fn slurm_limit(variable: &str) -> Option<u64> {
    let text = std::env::var(variable).ok()?;
    text.parse().ok().filter(|&limit| limit > 0)
}

fn slurm_cpus() -> Option<u64> {
    slurm_limit("SLURM_CPUS_PER_TASK").or_else(|| slurm_limit("SLURM_CPUS_ON_NODE"))
}

fn slurm_memory() -> Option<u64> {
    let mebibytes = match slurm_limit("SLURM_MEM_PER_NODE") {
        Some(per_node) => per_node,
        None => slurm_limit("SLURM_MEM_PER_CPU")?.saturating_mul(slurm_cpus().unwrap_or(1)),
    };
    Some(mebibytes.saturating_mul(1 << 20))
}

/// The value from the first line of `file` that has the form `name: value`.
fn proc_field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let line = text.lines().find(|line| line.starts_with(name))?;
    let (_, value) = line.split_once(':')?;
    Some(value.trim().into())
}

fn installed_memory() -> Option<u64> {
    let total = proc_field("/proc/meminfo", "MemTotal")?;
    let kibibytes: u64 = total.strip_suffix(" kB")?.parse().ok()?;
    Some(kibibytes << 10)
}

/// The lowest memory limit of the process's cgroups and their ancestors. `cgroups` is the text of
/// `/proc/self/cgroup`, and `root` is where the cgroup file system is mounted.
fn cgroup_memory(cgroups: &str, root: &Path) -> Option<u64> {
    cgroups
        .lines()
        .flat_map(|line| memory_limit_files(line, root))
        .filter_map(|file| read_number(&file))
        .min()
}

/// The files that may limit the memory of one cgroup, given as `number:controllers:path`.
fn memory_limit_files(line: &str, root: &Path) -> Vec<PathBuf> {
    let fields: Vec<&str> = line.splitn(3, ':').collect();
    let [_, controllers, cgroup] = fields[..] else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for ancestor in Path::new(cgroup.trim_start_matches('/')).ancestors() {
        if controllers.is_empty() {
            // Version 2 of cgroups has one tree for all controllers.
            files.push(root.join(ancestor).join("memory.max"));
            files.push(root.join(ancestor).join("memory.high"));
        } else if controllers.split(',').any(|name| name == "memory") {
            // Version 1 has a tree for each.
            let dir = root.join("memory").join(ancestor);
            files.push(dir.join("memory.limit_in_bytes"));
        }
    }
    files
}

/// The number in a file. There is none if the file is missing, or says `max` for no limit.
fn read_number(file: &Path) -> Option<u64> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

/// The processor, cores, memory and system, in words. This is published with a run's results, so it
/// names no host and no user.
pub(crate) fn description() -> String {
    let processor =
        proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|| "unknown processor".into());
    let cores = available_cores();
    let memory = match installed_memory() {
        Some(bytes) => format!(", {} GiB", bytes.div_ceil(1 << 30)),
        None => String::new(),
    };
    format!("{processor}, {cores} cores{memory}, {OS} {ARCH}")
}

pub(crate) fn host_name() -> String {
    let system = rustix::system::uname();
    system.nodename().to_string_lossy().into_owned()
}

/// Identifies the running kernel. It differs between machines, and changes when a machine restarts,
/// but all containers on a machine share it. Where there is no such thing, it is the host's name.
pub(crate) fn boot_id() -> String {
    match fs::read_to_string("/proc/sys/kernel/random/boot_id") {
        Ok(id) => id.trim().into(),
        Err(_) => host_name(),
    }
}

/// The time, in seconds since 1970.
pub(crate) fn now_unix() -> u64 {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    since_epoch.as_secs()
}

/// The processor time that all of this process's threads have used.
pub(crate) fn cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}

/// The processor time of the calling thread.
pub(crate) fn thread_cpu_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_a_cgroup_and_its_ancestors_holds() {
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

        let limit_of = |cgroups| cgroup_memory(cgroups, root.path());
        assert_eq!(limit_of("0::/slurm/job\n"), Some(3000));
        assert_eq!(limit_of("5:cpu:/other\n4:memory:/job\n0::/\n"), Some(2000));
        assert_eq!(limit_of("0::/\n"), None);
    }
}
