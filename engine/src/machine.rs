//! Facts about the machine, and about how much of it this process may use.
//!
//! In a container or a batch job the process has only a part of the machine. Its limits then come
//! from Linux's control groups (cgroups), or from the variables that the Slurm scheduler sets.

use rustix::time::{ClockId, clock_gettime};
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

/// The memory that is assumed where the system does not say how much it has.
const ASSUMED_MEMORY: u64 = 4 << 30;
const UNKNOWN_PROCESSOR: &str = "unknown processor";

/// The number of threads that the affinity mask, the cgroup and Slurm all allow.
pub(crate) fn threads() -> usize {
    match slurm_cpus() {
        Some(cpus) => available_cores().min(cpus as usize),
        None => available_cores(),
    }
}

/// The bytes of memory that the machine, the cgroup and Slurm all allow to each of `processes`,
/// which work side by side on this machine.
pub(crate) fn memory(processes: usize) -> u64 {
    let processes = processes as u64;
    let mut allowed = installed_memory().unwrap_or(ASSUMED_MEMORY) / processes;
    if let Some(limit) = slurm_memory(slurm_limit, processes) {
        allowed = allowed.min(limit);
    }
    let cgroups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    if let Some(limit) = cgroup_memory(&cgroups, Path::new("/sys/fs/cgroup")) {
        // A batch system or a container puts all processes of a job in one cgroup.
        allowed = allowed.min(limit / processes);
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

/// The memory that Slurm allows to each of `processes` on this machine. `limit` reads a variable.
fn slurm_memory(limit: impl Fn(&str) -> Option<u64>, processes: u64) -> Option<u64> {
    let bytes = |variable| Some(limit(variable)?.saturating_mul(1 << 20));
    if let Some(per_node) = bytes("SLURM_MEM_PER_NODE") {
        return Some(per_node / processes);
    }
    let per_cpu = bytes("SLURM_MEM_PER_CPU")?;
    if let Some(own_cpus) = limit("SLURM_CPUS_PER_TASK") {
        return Some(per_cpu.saturating_mul(own_cpus));
    }
    match limit("SLURM_CPUS_ON_NODE") {
        Some(shared_cpus) => Some(per_cpu.saturating_mul(shared_cpus) / processes),
        None => Some(per_cpu),
    }
}

/// What macOS, which has no `/proc`, says of its hardware.
#[derive(Debug, PartialEq)]
struct MacHardware {
    memory: u64,
    processor: String,
}

impl MacHardware {
    /// The answer of `sysctl`, which is asked only once. On another system there is none.
    fn get() -> Option<&'static Self> {
        static ANSWER: OnceLock<Option<MacHardware>> = OnceLock::new();
        if !cfg!(target_os = "macos") {
            return None;
        }
        let ask = || {
            let output = Command::new("/usr/sbin/sysctl")
                .args(["-n", "hw.memsize", "machdep.cpu.brand_string"])
                .output()
                .ok()?;
            Self::parse(&String::from_utf8_lossy(&output.stdout))
        };
        ANSWER.get_or_init(ask).as_ref()
    }

    /// Reads a line with the bytes of memory, and then one with the processor's name.
    fn parse(answer: &str) -> Option<Self> {
        let mut lines = answer.lines().map(str::trim);
        Some(Self {
            memory: lines.next()?.parse().ok()?,
            processor: lines.next().unwrap_or(UNKNOWN_PROCESSOR).into(),
        })
    }
}

/// The value from the first line of `file` that has the form `name: value`.
fn proc_field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let line = text.lines().find(|line| line.starts_with(name))?;
    let (_, value) = line.split_once(':')?;
    Some(value.trim().into())
}

fn installed_memory() -> Option<u64> {
    if let Some(mac) = MacHardware::get() {
        return Some(mac.memory);
    }
    proc_size("/proc/meminfo", "MemTotal")
}

/// The bytes that a line of the form `name: 123 kB` in `file` stands for.
pub(crate) fn proc_size(file: &str, name: &str) -> Option<u64> {
    let size = proc_field(file, name)?;
    let kibibytes: u64 = size.strip_suffix(" kB")?.parse().ok()?;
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
    let processor = match MacHardware::get() {
        Some(mac) => mac.processor.clone(),
        None => proc_field("/proc/cpuinfo", "model name").unwrap_or(UNKNOWN_PROCESSOR.into()),
    };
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
    fn processes_divide_only_those_limits_of_slurm_that_they_share() {
        let mebibytes_for_one_of_four = |variables: &[(&str, u64)]| {
            let limit = |wanted: &str| {
                let found = variables.iter().find(|(name, _)| *name == wanted);
                found.map(|&(_, value)| value)
            };
            slurm_memory(limit, 4).map(|bytes| bytes >> 20)
        };
        let per_node = ("SLURM_MEM_PER_NODE", 8000);
        let per_cpu = ("SLURM_MEM_PER_CPU", 100);
        let node_cpus = ("SLURM_CPUS_ON_NODE", 32);
        let task_cpus = ("SLURM_CPUS_PER_TASK", 6);
        assert_eq!(mebibytes_for_one_of_four(&[]), None);
        assert_eq!(mebibytes_for_one_of_four(&[per_node]), Some(2000));
        assert_eq!(mebibytes_for_one_of_four(&[per_cpu, node_cpus]), Some(800));
        assert_eq!(
            mebibytes_for_one_of_four(&[per_cpu, node_cpus, task_cpus]),
            Some(600)
        );
    }

    #[test]
    fn the_answer_of_macos_gives_the_memory_and_the_processor() {
        let expected = MacHardware {
            memory: 64 << 30,
            processor: "Apple M2 Max".into(),
        };
        let answer = "68719476736\nApple M2 Max\n";
        assert_eq!(MacHardware::parse(answer), Some(expected));
        assert_eq!(MacHardware::parse(""), None);
    }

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
