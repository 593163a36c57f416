//! Rewords the engine's errors for the command line.
//!
//! The engine knows nothing of commands and flags, so its errors give their remedies in plain
//! words. Every error that the program prints passes through this module, which names the command
//! or flag that carries out the remedy.

use puzgraph_engine::cycles::CycleError;
use puzgraph_engine::notation::NotationError;
use puzgraph_engine::solve::SolveError;
use puzgraph_engine::table::TableError;
use puzgraph_engine::{Advice, Error};
use std::path::Path;

/// Any error in the chain of causes of an [`anyhow::Error`].
pub type Cause = dyn std::error::Error + 'static;

/// Returns the message of `error` and of its causes on one line.
pub fn message(error: &anyhow::Error) -> String {
    let messages: Vec<String> = error.chain().map(cause_message).collect();
    messages.join(": ")
}

/// Says that a file of a run is damaged, without the advice to run `puzgraph verify --repair`.
/// That command uses this, so that it does not recommend itself.
pub fn damage_message(path: &Path, cause: &str) -> String {
    let error = Error::Damaged {
        path: path.into(),
        cause: cause.into(),
    };
    reword_advice(format!("{} is damaged: {cause}", path.display()), &error)
}

/// Returns the error inside the engine's transparent wrappers, or else `cause` itself. A chain of
/// causes shows such a wrapper but skips the error that it wraps.
pub fn innermost(cause: &Cause) -> &Cause {
    if let Some(CycleError::Solve(inner)) = cause.downcast_ref() {
        innermost(inner)
    } else if let Some(SolveError::Table(inner)) = cause.downcast_ref() {
        innermost(inner)
    } else if let Some(TableError::Run(inner)) = cause.downcast_ref() {
        inner
    } else {
        cause
    }
}

/// Returns the message of one error, without its causes.
pub fn cause_message(cause: &Cause) -> String {
    let cause = innermost(cause);
    let message = cause.to_string();
    if let Some(error) = cause.downcast_ref::<Error>() {
        return reword_advice(message, error);
    }
    match closing_hint(cause) {
        Some(hint) => format!("{message} ({hint})"),
        None => message,
    }
}

/// Replaces the words of each of `error`'s remedies in `message` with the command line's words.
fn reword_advice(mut message: String, error: &Error) -> String {
    for advice in error.advice() {
        let wording = match advice {
            Advice::Repair => "restore it from a copy, or try `puzgraph verify --repair`",
            Advice::GiveRunDir => "give the directory that `puzgraph run` was given or announced",
            Advice::IncludeNode => "include that node (under its launcher, with --ranks)",
            Advice::GiveMovedDataDir => "give its new place with --data-dir",
            Advice::GiveOwnDataDir => "give this one a --data-dir of its own",
            Advice::GiveDataDirs => "give every rank a --data-dir",
            Advice::RunAgain => "start it with --full",
            Advice::RebuildLayers => {
                "until `puzgraph verify --repair` has built the later layers again"
            }
            Advice::KeepThreeLayers => {
                "leave out --deep, or first resume for two layers with --keep-layers 3"
            }
            Advice::MatchRanks => {
                "start as many as --ranks says with the mpirun or srun of the MPI that puzgraph \
                 was built with"
            }
            Advice::BuildWithMpi => "build puzgraph with `--features mpi`, or leave out --ranks",
            Advice::SolveWithoutTable => {
                "choose another puzzle, or try `puzgraph solve` without a table"
            }
            Advice::RaiseAddressLimit => "raise `ulimit -v` or `ulimit -d`, which count in KiB",
            _ => continue,
        };
        message = message.replace(&advice.to_string(), wording);
    }
    message
}

/// Names the command or flag for the remedy that ends an error's message, for the errors that carry no
/// [`Advice`].
fn closing_hint(cause: &Cause) -> Option<&'static str> {
    if let Some(NotationError::AmbiguousShape { .. }) = cause.downcast_ref() {
        return Some("use --size ROWSxCOLUMNS");
    }
    if let Some(CycleError::NotByCycles(_)) = cause.downcast_ref() {
        return Some("use `puzgraph solve`");
    }
    if let Some(TableError::NotATable { .. }) = cause.downcast_ref() {
        return Some("use `puzgraph table`");
    }
    if let Some(TableError::NotADatabase { .. }) = cause.downcast_ref() {
        return Some("use `puzgraph table` with --tiles");
    }
    if let Some(SolveError::OtherPatterns { .. }) = cause.downcast_ref() {
        return Some("see --size, --goal, --blank and --metric");
    }
    if let Some(SolveError::NotAdditive { .. }) = cause.downcast_ref() {
        return Some("use `puzgraph table` with --tiles and --additive");
    }
    if let Some(SolveError::TooLittleMemory { .. }) = cause.downcast_ref() {
        return Some("use --memory");
    }
    if let Some(error) = cause.downcast_ref::<SolveError>()
        && error.suggests_a_table()
    {
        return Some("use `puzgraph table`, and then --table");
    }
    if let Some(SolveError::OutOfReach { .. }) = cause.downcast_ref() {
        return Some("`puzgraph solve` searches a single board for all of its --time-limit");
    }
    None
}

/// These errors take a cluster or a long search to provoke. `tests/cli/remedies.rs` has the others.
#[cfg(test)]
mod tests {
    use super::*;
    use puzgraph_engine::puzzle::Puzzle;

    #[test]
    fn the_errors_of_a_cluster_name_their_flags() {
        let missing_node = format!("{}, or {}", Advice::IncludeNode, Advice::GiveMovedDataDir);
        for (text, flag) in [
            (Advice::GiveDataDirs.to_string(), "--data-dir"),
            (Advice::MatchRanks.to_string(), "--ranks"),
            (missing_node.clone(), "--ranks"),
            (missing_node, "--data-dir"),
        ] {
            let message = message(&Error::Cluster(text).into());
            assert!(message.contains(flag), "{message}");
        }
    }

    #[test]
    fn a_layer_that_cannot_be_built_again_names_its_flags() {
        let error = Error::Refused {
            path: "run".into(),
            cause: Advice::KeepThreeLayers.to_string(),
        };
        let message = message(&TableError::Run(error).into());
        assert!(message.contains("--deep"), "{message}");
        assert!(message.contains("--keep-layers 3"), "{message}");
    }

    #[test]
    fn a_board_out_of_reach_is_offered_a_table_only_if_one_can_be_built() {
        let out_of_reach = |rows, cols| {
            let error = CycleError::Solve(SolveError::OutOfReach {
                puzzle: Box::new(Puzzle::tray(rows, cols).unwrap()),
                at_least: 30,
            });
            message(&anyhow::Error::from(error).context("line 2"))
        };
        let small = out_of_reach(2, 7);
        assert!(small.starts_with("line 2: "), "{small}");
        assert!(small.contains("`puzgraph table`"), "{small}");
        assert!(small.contains("--table"), "{small}");
        assert!(!out_of_reach(5, 5).contains("--table"));
    }
}
