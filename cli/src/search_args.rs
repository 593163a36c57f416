//! The options of a search that do not define its puzzle, and so may differ between the calls that
//! work on one run.

use crate::cluster_args::ClusterArgs;
use crate::output_args::OutputArgs;
use crate::units::{parse_duration, parse_size};
use puzgraph_engine::{EngineChoice, Keep, Kernel, Search, Summary};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// End this call at depth N; a later call can go deeper
    #[arg(long, value_name = "N")]
    pub max_depth: Option<u32>,
    /// Commit and exit with 75 after this long, as in 8h or 90min
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub time_limit: Option<Duration>,
    /// Commit and exit with 75 before the packs pass this size, as in 500GB
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub max_disk: Option<u64>,
    /// Keep the newest N layers whole, or all, for `verify --deep` and `--repair` [default: as
    /// before, or 1]
    #[arg(long, value_name = "N|all", value_parser = parse_keep)]
    pub keep_layers: Option<Keep>,
    /// Keep K random boards of each new depth, for `boards` and `verify` of an export [default: as
    /// before, or 16]
    #[arg(long, value_name = "K")]
    #[arg(value_parser = clap::value_parser!(u32).range(..=i64::from(Summary::MAX_SAMPLES)))]
    pub samples: Option<u32>,
    /// The engine [default: the run's own, or the faster]
    #[arg(long, value_enum)]
    pub engine: Option<EngineName>,
    /// Store both of each pair of mirrored segments
    #[arg(long)]
    pub no_symmetry: bool,
    /// Number a new run's cells by rows even where columns would be faster
    #[arg(long)]
    pub no_transpose: bool,
    /// Print nothing on standard error but warnings and errors
    #[arg(long, short)]
    pub quiet: bool,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub machine: MachineArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

/// The options that say how much of the machine a search may use.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Machine")]
pub struct MachineArgs {
    /// Worker threads [default: what the machine, the cgroup and Slurm allow]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The most memory to use, as in 4GiB [default: half of what the machine, the cgroup and Slurm
    /// allow]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<u64>,
    /// Put packs in this directory; give several to spread them over disks. The run remembers them
    #[arg(long, value_name = "DIR")]
    pub data_dir: Vec<PathBuf>,
    /// The block engine's instructions [default: auto]
    #[arg(long, value_enum)]
    pub kernel: Option<KernelName>,
    /// Read and write through the page cache: faster on a slow disk when two layers fit in memory
    #[arg(long)]
    pub no_direct_io: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum EngineName {
    Auto,
    Block,
    General,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum KernelName {
    Auto,
    Avx512,
    Avx2,
    Neon,
    Portable,
}

/// Reads the value of `--keep-layers`.
fn parse_keep(text: &str) -> Result<Keep, String> {
    if text == "all" {
        return Ok(Keep::All);
    }
    match text.parse() {
        Ok(layers) if layers > 0 => Ok(Keep::Newest(layers)),
        _ => Err("give a number from 1, or `all`".into()),
    }
}

impl SearchArgs {
    /// Applies these options to `search`.
    pub fn configure<'a>(&self, mut search: Search<'a>) -> Search<'a> {
        if let Some(depth) = self.max_depth {
            search = search.max_depth(depth);
        }
        if let Some(limit) = self.time_limit {
            search = search.time_limit(limit);
        }
        if let Some(bytes) = self.max_disk {
            search = search.max_disk(bytes);
        }
        if let Some(keep) = self.keep_layers {
            search = search.keep(keep);
        }
        if let Some(boards) = self.samples {
            search = search.samples(boards);
        }
        let engine = match self.engine {
            None | Some(EngineName::Auto) => EngineChoice::Auto,
            Some(EngineName::Block) => EngineChoice::Block,
            Some(EngineName::General) => EngineChoice::General,
        };
        search = search
            .engine(engine)
            .symmetry(!self.no_symmetry)
            .transpose(!self.no_transpose);
        self.machine.configure(search)
    }
}

impl MachineArgs {
    /// Applies these options to `search`.
    pub fn configure<'a>(&self, mut search: Search<'a>) -> Search<'a> {
        if let Some(threads) = self.threads {
            search = search.threads(usize::from(threads));
        }
        if let Some(bytes) = self.memory {
            search = search.memory(bytes);
        }
        for dir in &self.data_dir {
            search = search.data_dir(dir);
        }
        let kernel = match self.kernel {
            None | Some(KernelName::Auto) => Kernel::Auto,
            Some(KernelName::Avx512) => Kernel::Avx512,
            Some(KernelName::Avx2) => Kernel::Avx2,
            Some(KernelName::Neon) => Kernel::Neon,
            Some(KernelName::Portable) => Kernel::Portable,
        };
        search.kernel(kernel).direct_io(!self.no_direct_io)
    }
}
