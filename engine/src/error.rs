//! The errors of running, reading and checking a search.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything that touches a run.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run stopped short. Its last commit stands, and it can be resumed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Its [`Cancel`](crate::Cancel) flag was raised.
    Cancelled,
    /// Its time limit passed.
    TimeLimit,
    /// Another pack would take the run's files past this limit, in bytes.
    DiskLimit(u64),
    /// There is no room, or no quota, left in this directory.
    DiskFull(PathBuf),
    /// Bits keep flipping in the memory that this text names. A search mends a single flip by
    /// itself, and stops only if doing the work again has not helped.
    MemoryFault(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cancelled => f.write_str("interrupted"),
            Self::TimeLimit => f.write_str("the time limit has passed"),
            Self::MemoryFault(what) => write!(
                f,
                "{what} has changed in memory, so this machine's memory is failing; test it, or go \
                 on with another machine"
            ),
            Self::DiskLimit(limit) => {
                write!(
                    f,
                    "the packs would pass the disk limit of {limit} bytes; raise the limit"
                )
            }
            Self::DiskFull(dir) => {
                write!(
                    f,
                    "the disk is full at {}; make room or add a data directory",
                    dir.display()
                )
            }
        }
    }
}

/// A failure. Its message says where it happened, why, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request cannot be met as it stands. Nothing was touched.
    #[error("{0}")]
    Unsupported(String),
    /// A directory is not fit for the request. Nothing in it was touched.
    #[error("{}: {cause}", path.display())]
    Refused {
        /// The directory or file.
        path: PathBuf,
        /// What is wrong with it, and the remedy.
        cause: String,
    },
    /// Another process is writing the run.
    #[error("{} is in use by {holder}; wait for it to end, or stop it", path.display())]
    InUse {
        /// The run's directory.
        path: PathBuf,
        /// Who holds it.
        holder: String,
    },
    /// The run stopped early, after committing its finished work.
    #[error("stopped: {0}")]
    Stopped(Stop),
    /// A file of the run is missing, or is not what was written.
    #[error("{} is damaged: {cause}; {}", path.display(), Advice::Repair)]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What was expected, and what was found.
        cause: String,
    },
    /// A computed count differs from a published one, or from what theory demands.
    #[error(
        "{what} is {found}, but should be {expected}; do not publish this run, and test the \
         machine's memory"
    )]
    Mismatch {
        /// Which count, and where the expected value comes from.
        what: String,
        /// The expected value, in decimal digits, since it may not fit in 64 bits.
        expected: String,
        /// The computed value.
        found: u64,
    },
    /// A system call failed.
    #[error(
        "cannot {action} {}: {cause}; mend that and try again, as committed work is kept",
        path.display()
    )]
    Io {
        /// What was being done.
        action: &'static str,
        /// The file or directory that it was done to.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// Another process of a [`Cluster`](crate::Cluster) failed, or was lost.
    #[error("{0}")]
    Cluster(String),
    /// A thread panicked or could not start.
    #[error("a thread failed: {0}; the last commit stands, so the run can be resumed")]
    Thread(String),
}

/// A remedy that needs another setting or another kind of call.
///
/// An error's message gives the remedy in plain words. A program that has its own names for
/// settings, such as the flags of a command line, can get the remedies from [`Error::advice`] and
/// add those names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice {
    /// [Repair](crate::Search::repair) the run.
    Repair,
    /// Give the directory in which a search was [run](crate::Search::run).
    GiveRunDir,
    /// Say where a [data directory](crate::Search::data_dir) has been moved to.
    GiveMovedDataDir,
    /// Give each process of a cluster a [data directory](crate::Search::data_dir).
    GiveDataDirs,
    /// [Keep](crate::Search::keep) three layers, so that the newest can be built again.
    KeepThreeLayers,
    /// Start as many processes as the [cluster](crate::Cluster::join) was told to expect.
    MatchRanks,
    /// Build the program with the feature `mpi`.
    BuildWithMpi,
    /// [Solve](crate::solve::Solver) the board without a table.
    SolveWithoutTable,
    /// Check a run by [a second one](crate::Scrutiny::Full).
    RunAgain,
    /// [Repair](crate::Search::repair) a run that has failed a check, which builds layers again.
    RebuildLayers,
    /// Let a node that has packs of the run take part in the [cluster](crate::Cluster).
    IncludeNode,
    /// Give a copy of a run a [data directory](crate::Search::data_dir) that no other copy uses.
    GiveOwnDataDir,
    /// Raise the process's limits on [address space](crate::address_space).
    RaiseAddressLimit,
}

impl Advice {
    const ALL: [Self; 13] = [
        Self::RebuildLayers,
        Self::RunAgain,
        Self::IncludeNode,
        Self::RaiseAddressLimit,
        Self::GiveRunDir,
        Self::GiveMovedDataDir,
        Self::GiveDataDirs,
        Self::GiveOwnDataDir,
        Self::KeepThreeLayers,
        Self::MatchRanks,
        Self::BuildWithMpi,
        Self::SolveWithoutTable,
        Self::Repair,
    ];

    fn words(self) -> &'static str {
        match self {
            Self::IncludeNode => "include that node as a rank of the cluster",
            Self::RebuildLayers => "until a repair has built the later layers again",
            Self::RunAgain => "ask for a full second run",
            Self::RaiseAddressLimit => "raise that limit",
            Self::Repair => "restore it from a copy, or try a repair",
            Self::GiveRunDir => "give the directory that the search was given or announced",
            Self::GiveMovedDataDir => "give its new place as a data directory",
            Self::GiveOwnDataDir => "give this one a data directory of its own",
            Self::GiveDataDirs => "give every rank a data directory",
            Self::KeepThreeLayers => {
                "check only what is stored, or first search two more layers and keep three"
            }
            Self::MatchRanks => {
                "start that many with the launcher of the MPI that puzgraph was built with"
            }
            Self::BuildWithMpi => {
                "build puzgraph with the feature `mpi`, or search with one process"
            }
            Self::SolveWithoutTable => "choose another puzzle, or solve the board without a table",
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.words())
    }
}

impl Error {
    /// The remedies in this error's message that take a setting or another kind of call.
    pub fn advice(&self) -> Vec<Advice> {
        // The variants hold their causes as text, and an error from another process arrives as text
        // too. Every remedy gets into that text by displaying an `Advice`, so searching for its
        // exact words finds it.
        let message = self.to_string();
        Advice::ALL
            .into_iter()
            .filter(|advice| message.contains(advice.words()))
            .collect()
    }

    pub(crate) fn is_disk_full(&self) -> bool {
        matches!(self, Self::Stopped(Stop::DiskFull(_)))
    }

    pub(crate) fn damaged(path: impl Into<PathBuf>, cause: impl fmt::Display) -> Self {
        Self::Damaged {
            path: path.into(),
            cause: cause.to_string(),
        }
    }

    pub(crate) fn refused(path: impl Into<PathBuf>, cause: impl fmt::Display) -> Self {
        Self::Refused {
            path: path.into(),
            cause: cause.to_string(),
        }
    }

    /// The error for a system call that failed to do `action` to `path`. A full disk is no failure
    /// but a reason to stop, since the run can go on once there is room.
    pub(crate) fn from_io(cause: io::Error, action: &'static str, path: &Path) -> Self {
        match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                Self::Stopped(Stop::DiskFull(path.into()))
            }
            _ => Self::Io {
                action,
                path: path.into(),
                cause,
            },
        }
    }
}

/// What is wrong with some bytes. A parser does not know which file they came from, so its caller
/// turns this into an [`Error::Damaged`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed(pub &'static str);

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// Adds the action and the path to the error of a system call, as in
/// `storage.list(dir).during("list", dir)`.
pub(crate) trait During<T> {
    fn during(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::from_io(cause, action, path))
    }
}
