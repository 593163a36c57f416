//! The perfect_hash and the kernels, against boards moved one tile at a time.

use super::kernel::Source;
use super::levels::Shuffle;
use super::perfect_hash::Link;
use super::*;
use crate::puzzle::{Cell, Metric, Puzzle};
use crate::store::Buffer;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

fn engine(puzzle: &Puzzle, symmetry: bool, kernel: Kernel) -> BlockEngine {
    let rules = Rules::of_puzzle(puzzle).unwrap();
    let layout = Layout::choose(
        &rules,
        Some(puzzle),
        LayoutOptions {
            symmetry,
            transpose: true,
        },
    );
    let perfect_hash = PerfectHash::new(&rules, &layout).unwrap();
    BlockEngine::new(
        perfect_hash,
        StateKind::Tiles(puzzle.goal()),
        Processor::new(kernel).unwrap(),
    )
}

/// Puzzles of every size of block level, with and without a mirror, with short jumps and long ones.
fn puzzles() -> Vec<Puzzle> {
    let trays = [
        (3, 3, 8),
        (3, 3, 4),
        (2, 5, 2),
        (3, 4, 4),
        (6, 2, 11),
        (2, 7, 13),
        (3, 5, 7),
        (2, 8, 0),
    ];
    let larger = [(4, 4, 15), (4, 4, 5), (4, 4, 1), (4, 5, 2)];
    let tray = |(rows, cols, home)| {
        Puzzle::tray(rows, cols)
            .unwrap()
            .with_home(Cell(home))
            .unwrap()
    };
    let single = trays
        .into_iter()
        .chain(larger)
        .map(tray)
        .chain([(3, 4), (4, 4)].map(|(r, c)| Puzzle::torus(r, c).unwrap()));
    single
        .flat_map(|puzzle| {
            puzzle
                .clone()
                .with_metric(Metric::Multi)
                .into_iter()
                .chain([puzzle])
        })
        .collect()
}

/// The boards one move from `board`, in the perfect_hash's form: the cell of each tile, by its home.
fn children(puzzle: &Puzzle, board: &[u8]) -> Vec<Vec<u8>> {
    let blank = puzzle.home().index();
    let play = |slides: Vec<crate::puzzle::Slide>| {
        let mut child = board.to_vec();
        for slide in slides {
            let tile = child
                .iter()
                .position(|&cell| usize::from(cell) == slide.from.index())
                .unwrap();
            child.swap(blank, tile);
        }
        child
    };
    puzzle
        .moves(Cell(board[blank].into()))
        .into_iter()
        .map(play)
        .collect()
}

fn scrambled(puzzle: &Puzzle, rng: &mut Rng) -> Vec<u8> {
    let solved = (0..puzzle.cells() as u8).collect();
    (0..rng.usize(200..400)).fold(solved, |board, _| {
        rng.choice(children(puzzle, &board)).unwrap()
    })
}

#[test]
fn a_board_is_the_unranking_of_its_rank() {
    let mut rng = Rng::with_seed(1);
    for puzzle in puzzles() {
        let BlockEngine {
            perfect_hash,
            levels,
            ..
        } = engine(&puzzle, true, Kernel::Portable);
        let mut board: Vec<u8> = (0..puzzle.cells() as u8).collect();
        for _ in 0..200 {
            rng.shuffle(&mut board);
            let rank = perfect_hash.address(&board);
            assert!(
                rank.block < levels.blocks() && rank.word < WORDS && rank.bit < BITS,
                "{puzzle}: {rank:?}"
            );
            assert_eq!(perfect_hash.board_at(rank), board, "{puzzle}");
            let image = perfect_hash.address(&perfect_hash.reflect(&board)).segment;
            assert_eq!(
                perfect_hash.image(rank.segment),
                Some(image).filter(|image| image.group() != rank.segment.group())
            );
        }
    }
}

#[test]
fn each_number_below_half_of_sixteen_factorial_is_a_solvable_board_and_back() {
    let BlockEngine {
        perfect_hash,
        levels,
        ..
    } = engine(&Puzzle::tray(4, 4).unwrap(), false, Kernel::Portable);
    let mut segments = Vec::new();
    for group in (0..1 << 20).map(perfect_hash::SegmentGroup) {
        let members = perfect_hash
            .members(group, 0)
            .chain(perfect_hash.members(group, 1));
        segments.extend(members.filter(|segment| perfect_hash.segment(segment.key()).is_some()));
    }
    let half: usize = (3..=16).product();
    assert_eq!(segments.len() * levels.blocks() * WORDS * BITS, half);
    let mut rng = Rng::with_seed(2);
    let edges = [0, 1, (1 << 32) - 1, 1 << 32, half - 2, half - 1];
    for number in edges
        .into_iter()
        .chain(std::iter::repeat_with(|| rng.usize(..half)).take(20_000))
    {
        let (words, blocks) = (number / BITS, number / BITS / WORDS);
        let segment = segments[blocks / levels.blocks()];
        let rank = Address {
            segment,
            block: blocks % levels.blocks(),
            word: words % WORDS,
            bit: number % BITS,
        };
        let board = perfect_hash.board_at(rank);
        // Each slide is a transposition, and takes the blank to a cell of the other colour.
        assert_eq!(
            crate::puzzle::permutations::is_odd(&board),
            (board[15] / 4 + board[15] % 4) % 2 == 1,
            "{number}"
        );
        assert_eq!(perfect_hash.address(&board), rank, "{number}");
    }
}

/// Random boards of a segment: some alone in their block, and some in crowded words.
fn some_of(segment: Segment, blocks: usize, rng: &mut Rng) -> BTreeSet<Address> {
    let (crowded, mut ranks) = (rng.usize(..blocks), BTreeSet::new());
    for _ in 0..60 {
        let (block, word) = (
            if rng.bool() {
                crowded
            } else {
                rng.usize(..blocks)
            },
            rng.usize(..WORDS),
        );
        let bits = if rng.u8(..10) == 0 { 40 } else { 2 };
        ranks.extend((0..bits).map(|_| Address {
            segment,
            block,
            word,
            bit: rng.usize(..BITS),
        }));
    }
    ranks
}

fn stored(engine: &BlockEngine, ranks: &BTreeSet<Address>) -> kernel::Sparse {
    let mut blocks = BTreeMap::new();
    ranks.iter().for_each(|rank| {
        blocks.entry(rank.block).or_insert(Block::EMPTY).0[rank.word] |= 1 << rank.bit
    });
    let mut streams = Streams::new(engine.blocks());
    blocks
        .iter()
        .for_each(|(&number, block)| streams.push(engine.cpu, number, block));
    read_back(engine, &streams)
}

fn read_back(engine: &BlockEngine, streams: &Streams) -> kernel::Sparse {
    let (mut codec, mut bytes, mut sparse) = (
        Codec::new(engine.cpu),
        Buffer::default(),
        Default::default(),
    );
    codec.encode(streams, &mut bytes);
    codec.decode(&bytes, engine.blocks(), &mut sparse).unwrap();
    sparse
}

/// What the kernel makes of some boards under each of `shuffles`, less some others.
fn merged(
    engine: &BlockEngine,
    target: Segment,
    shuffles: &[Shuffle],
    sets: [&BTreeSet<Address>; 2],
) -> BTreeSet<Address> {
    let ([added, removed], mut ranks) = (sets.map(|ranks| stored(engine, ranks)), BTreeSet::new());
    let added = shuffles.iter().map(|&shuffle| Source {
        sparse: &added,
        shuffle: Some(shuffle),
    });
    let sources: Vec<_> = added
        .chain([Source {
            sparse: &removed,
            shuffle: None,
        }])
        .collect();
    engine.with_scratch(
        |Scratch {
             merger, streams, ..
         }| {
            merger.merge(engine.cpu, &engine.levels, &sources, streams);
            read_back(engine, streams).for_each_block(engine.cpu, &mut |block, bitmap| {
                for (word, &bits) in bitmap.0.iter().enumerate() {
                    ranks.extend(ones(bits).map(|bit| Address {
                        segment: target,
                        block,
                        word,
                        bit,
                    }));
                }
            });
            assert_eq!(streams.states(), ranks.len() as u64);
        },
    );
    ranks
}

#[test]
fn every_kernel_makes_every_move_as_a_naive_board_does() {
    let (mut rng, mut mirrored) = (Rng::with_seed(3), 0);
    for puzzle in puzzles() {
        let engines: Vec<_> = Kernel::available()
            .into_iter()
            .map(|kernel| engine(&puzzle, true, kernel))
            .collect();
        let (perfect_hash, blocks) = (&engines[0].perfect_hash, engines[0].blocks());
        let mut unseen: BTreeSet<usize> = (0..puzzle.cells()).collect();
        while !unseen.is_empty() {
            let target = perfect_hash
                .stored(perfect_hash.address(&scrambled(&puzzle, &mut rng)).segment)
                .0;
            let cells = [target]
                .into_iter()
                .chain(perfect_hash.image(target))
                .map(|segment| perfect_hash.blank_cell(segment));
            // A move out of the stored half is rare, so a segment that has one is always taken.
            let is_new = cells.filter(|cell| unseen.remove(cell)).count() > 0;
            for link in perfect_hash
                .links(target)
                .filter(|link| is_new || link.shuffle.mirrored)
            {
                mirrored += usize::from(link.shuffle.mirrored);
                let sources = some_of(link.source, blocks, &mut rng);
                let boards = sources.iter().map(|&rank| perfect_hash.board_at(rank));
                let boards = boards.map(|board| {
                    if link.shuffle.mirrored {
                        perfect_hash.reflect(&board)
                    } else {
                        board
                    }
                });
                let reached = boards
                    .flat_map(|board| children(&puzzle, &board))
                    .map(|child| perfect_hash.address(&child));
                let reached: BTreeSet<Address> =
                    reached.filter(|rank| rank.segment == target).collect();
                assert!(
                    reached.len() >= sources.len(),
                    "{puzzle}: a move is one to one"
                );
                // Round a torus, two moves can join the same two segments.
                let alike = |other: &Link| {
                    (other.source, other.shuffle.mirrored) == (link.source, link.shuffle.mirrored)
                };
                let shuffles: Vec<_> = perfect_hash
                    .links(target)
                    .filter(alike)
                    .map(|link| link.shuffle)
                    .collect();
                let mut removed = some_of(target, blocks, &mut rng);
                removed.extend(reached.iter().filter(|_| rng.u8(..4) == 0));
                for engine in &engines {
                    let made = merged(engine, target, &shuffles, [&sources, &removed]);
                    assert!(made == &reached - &removed, "{puzzle}: {:?}", engine.cpu);
                }
            }
        }
    }
    assert!(mirrored > 20, "only {mirrored} mirrored moves were tried");
}
