//! Tests of the perfect hash and the kernels against boards that are moved one tile at a time.
//!
//! A board is written as the perfect hash takes it: it lists the cell of each tile, by its home.

use super::codec::Codec;
use super::kernel::{MergeInputs, SegmentBuilder, SparseSegment};
use super::levels::SlotMove;
use super::perfect_hash::Link;
use super::*;
use crate::guard::Guards;
use crate::puzzle::permutations::{inverse, is_odd};
use crate::puzzle::{Cell, Metric, Puzzle};
use crate::store::Buffer;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const WITH_SYMMETRY: LayoutOptions = LayoutOptions {
    symmetry: true,
    transpose: true,
};
const WITHOUT_SYMMETRY: LayoutOptions = LayoutOptions {
    symmetry: false,
    transpose: true,
};

pub(super) fn new_engine(puzzle: &Puzzle, options: LayoutOptions, kernel: Kernel) -> BlockEngine {
    let rules = Rules::of_puzzle(puzzle).unwrap();
    let layout = Layout::choose(&rules, Some(puzzle), options);
    let perfect_hash = PerfectHash::new(&rules, &layout).unwrap();
    let cpu = Processor::new(kernel).unwrap();
    BlockEngine::new(perfect_hash, StateKind::Tiles(puzzle.goal()), cpu)
}

/// Puzzles with every size of block level, with and without a mirror, and with moves that pass over
/// few slots and over many.
fn puzzles() -> Vec<Puzzle> {
    let tray = |rows, cols, home| {
        let tray = Puzzle::tray(rows, cols).unwrap();
        tray.with_home(Cell(home)).unwrap()
    };
    let with_single_slides = [
        tray(3, 3, 8),
        tray(3, 3, 4),
        tray(2, 5, 2),
        tray(3, 4, 4),
        tray(6, 2, 11),
        tray(2, 7, 13),
        tray(3, 5, 7),
        tray(2, 8, 0),
        tray(4, 4, 15),
        tray(4, 4, 5),
        tray(4, 4, 1),
        tray(4, 5, 2),
        Puzzle::torus(3, 4).unwrap(),
        Puzzle::torus(4, 4).unwrap(),
    ];
    let mut puzzles = Vec::new();
    for puzzle in with_single_slides {
        if let Ok(multi) = puzzle.clone().with_metric(Metric::Multi) {
            puzzles.push(multi);
        }
        puzzles.push(puzzle);
    }
    puzzles
}

/// The boards that are one move from `board`.
fn children(puzzle: &Puzzle, board: &[u8]) -> Vec<Vec<u8>> {
    let blank = puzzle.home().index();
    let mut children = Vec::new();
    for slides in puzzle.moves(Cell(board[blank].into())) {
        let mut child = board.to_vec();
        for slide in slides {
            let from = slide.from.index() as u8;
            let tile = child.iter().position(|&cell| cell == from).unwrap();
            child.swap(blank, tile);
        }
        children.push(child);
    }
    children
}

/// The board at the end of a long random walk from the solved one.
fn scrambled(puzzle: &Puzzle, rng: &mut Rng) -> Vec<u8> {
    let mut board: Vec<u8> = (0..puzzle.cells() as u8).collect();
    for _ in 0..rng.usize(200..400) {
        board = rng.choice(children(puzzle, &board)).unwrap();
    }
    board
}

/// This checks the example at the top of `perfect_hash.rs`.
#[test]
fn the_worked_board_has_the_address_that_the_comment_derives() {
    const BLANK: u8 = 11;
    let puzzle = Puzzle::tray(4, 3).unwrap();
    let rules = Rules::of_puzzle(&puzzle).unwrap();
    let layout = Layout::choose(&rules, Some(&puzzle), WITH_SYMMETRY);
    assert_eq!(layout.tiles, [0, 1, 2, 3, 4, 6, 5, 9, 7, 8, 10]);
    assert_eq!(layout.block_tiles, 1);
    let perfect_hash = PerfectHash::new(&rules, &layout).unwrap();
    let address_of = |tiles_by_cell: [u8; 12]| perfect_hash.address(&inverse(&tiles_by_cell));

    let start = address_of([1, 4, 2, 0, 7, 5, 3, BLANK, 8, 6, 9, 10]);
    assert_eq!(start.segment, Segment::new(SegmentGroup(96), 7, false));
    assert_eq!(start.segment.key().low(), 6158);
    assert_eq!((start.block, start.word, start.bit), (1, 129, 18));

    let left = address_of([1, 4, 2, 0, 7, 5, 3, 8, BLANK, 6, 9, 10]);
    assert_eq!(left.segment, Segment::new(SegmentGroup(96), 8, true));
    assert_eq!((left.block, left.word, left.bit), (1, 129, 18));

    let up = address_of([1, 4, 2, 0, 7, 5, 3, 9, 8, 6, BLANK, 10]);
    assert_eq!((up.block, up.word, up.bit), (1, 130, 15));
    let mut links = perfect_hash.links(up.segment);
    let link = links.find(|link| link.source == start.segment).unwrap();
    assert_eq!(link.slot_move.to[..9], [0, 1, 2, 3, 4, 6, 7, 5, 8]);
}

#[test]
fn a_board_is_found_again_at_its_address() {
    let mut rng = Rng::with_seed(1);
    for puzzle in puzzles() {
        let engine = new_engine(&puzzle, WITH_SYMMETRY, Kernel::Portable);
        let perfect_hash = engine.perfect_hash();
        let mut board: Vec<u8> = (0..puzzle.cells() as u8).collect();
        for _ in 0..200 {
            rng.shuffle(&mut board);
            let address = perfect_hash.address(&board);
            assert!(address.block < engine.blocks(), "{puzzle}: {address:?}");
            assert!(address.word < WORDS, "{puzzle}: {address:?}");
            assert!(address.bit < BITS, "{puzzle}: {address:?}");
            assert_eq!(perfect_hash.board_at(address), board, "{puzzle}");

            let image = perfect_hash.address(&perfect_hash.reflect(&board)).segment;
            let in_other_group = image.group() != address.segment.group();
            let expected = in_other_group.then_some(image);
            assert_eq!(perfect_hash.image(address.segment), expected, "{puzzle}");
        }
    }
}

#[test]
fn each_number_below_half_of_sixteen_factorial_is_a_solvable_board_and_back() {
    let puzzle = Puzzle::tray(4, 4).unwrap();
    let engine = new_engine(&puzzle, WITHOUT_SYMMETRY, Kernel::Portable);
    let perfect_hash = engine.perfect_hash();

    // The group level has four tiles, whose cells take five bits each.
    let mut segments = Vec::new();
    for group in (0..1 << 20).map(SegmentGroup) {
        for depth in [0, 1] {
            let members = perfect_hash.members(group, depth);
            segments.extend(members.filter(|it| perfect_hash.segment(it.key()).is_some()));
        }
    }
    let boards: usize = (3..=16).product();
    assert_eq!(segments.len() * engine.blocks() * WORDS * BITS, boards);

    let mut rng = Rng::with_seed(2);
    let mut numbers = vec![0, 1, (1 << 32) - 1, 1 << 32, boards - 2, boards - 1];
    numbers.extend((0..20_000).map(|_| rng.usize(..boards)));
    for number in numbers {
        let words_before = number / BITS;
        let blocks_before = words_before / WORDS;
        let address = Address {
            segment: segments[blocks_before / engine.blocks()],
            block: blocks_before % engine.blocks(),
            word: words_before % WORDS,
            bit: number % BITS,
        };
        let board = perfect_hash.board_at(address);
        // Each slide changes the board's sign, and also the colour of the blank's cell if the tray
        // is coloured like a chessboard. A board is solvable if the two agree.
        let blank = board[15];
        let on_other_colour = (blank / 4 + blank % 4) % 2 == 1;
        assert_eq!(is_odd(&board), on_other_colour, "{number}");
        assert_eq!(perfect_hash.address(&board), address, "{number}");
    }
}

/// Random addresses in a segment. Some are nearly alone in their block, about half are in one
/// crowded block, and a few words are crowded too.
fn random_addresses(segment: Segment, blocks: usize, rng: &mut Rng) -> BTreeSet<Address> {
    let crowded_block = rng.usize(..blocks);
    let mut addresses = BTreeSet::new();
    for _ in 0..60 {
        let block = if rng.bool() {
            crowded_block
        } else {
            rng.usize(..blocks)
        };
        let word = rng.usize(..WORDS);
        let bits = if rng.u8(..10) == 0 { 40 } else { 2 };
        for _ in 0..bits {
            addresses.insert(Address {
                segment,
                block,
                word,
                bit: rng.usize(..BITS),
            });
        }
    }
    addresses
}

/// The segment that holds exactly `addresses`, as the kernel would get it from a pack.
fn segment_of(engine: &BlockEngine, addresses: &BTreeSet<Address>) -> SparseSegment {
    let mut blocks = BTreeMap::new();
    for address in addresses {
        let block = blocks.entry(address.block).or_insert(Block::EMPTY);
        block.0[address.word] |= 1 << address.bit;
    }
    let mut builder = SegmentBuilder::new(engine.blocks());
    for (&number, block) in &blocks {
        builder.push(engine.cpu, number, block);
    }
    encode_and_decode(engine, &builder)
}

/// The inverse of [`segment_of`].
fn addresses_in(engine: &BlockEngine, segment: Segment, data: &SparseSegment) -> BTreeSet<Address> {
    let mut addresses = BTreeSet::new();
    data.for_each_block(engine.cpu, &mut |block, bitmap| {
        for (word, &bits) in bitmap.0.iter().enumerate() {
            for bit in ones(bits) {
                addresses.insert(Address {
                    segment,
                    block,
                    word,
                    bit,
                });
            }
        }
    });
    addresses
}

fn encode_and_decode(engine: &BlockEngine, builder: &SegmentBuilder) -> SparseSegment {
    let mut codec = Codec::new(engine.cpu);
    let mut entry = Buffer::default();
    codec.encode(builder, &mut entry);
    let mut decoded = SparseSegment::default();
    codec.decode(&entry, engine.blocks(), &mut decoded).unwrap();
    decoded
}

/// What the kernel makes of the boards `added` under each of `slot_moves`, less those of the
/// `previous` and the `current` layer.
fn merge_with_kernel(
    engine: &BlockEngine,
    target: Segment,
    slot_moves: &[SlotMove],
    [added, previous, current]: [&BTreeSet<Address>; 3],
) -> (BTreeSet<Address>, [u64; 2]) {
    let segments = [added, previous, current].map(|addresses| segment_of(engine, addresses));
    let inputs = MergeInputs {
        sources: vec![&segments[0]; slot_moves.len()],
        previous: Some(&segments[1]),
        current: (!current.is_empty()).then_some(&segments[2]),
    };
    engine.with_scratch(|scratch| {
        let (cpu, builder) = (engine.cpu, &mut scratch.builder);
        let merged = scratch.merger.merge(
            cpu,
            &engine.tables,
            slot_moves,
            &inputs,
            Guards::default(),
            builder,
        );
        let landings = merged.unwrap();
        let addresses = addresses_in(engine, target, &encode_and_decode(engine, builder));
        assert_eq!(builder.states(), addresses.len() as u64);
        assert!(builder.is_consistent(cpu));
        (addresses, [landings.on_previous, landings.on_current])
    })
}

/// Checks that each of `engines` moves random boards along `link` as [`children`] does.
fn check_link(
    puzzle: &Puzzle,
    engines: &[BlockEngine],
    target: Segment,
    link: Link,
    rng: &mut Rng,
) {
    let perfect_hash = engines[0].perfect_hash();
    let blocks = engines[0].blocks();
    let mirrored = link.slot_move.mirrored;

    let added = random_addresses(link.source, blocks, rng);
    let mut arrivals = Vec::new();
    for &address in &added {
        let mut board = perfect_hash.board_at(address);
        if mirrored {
            board = perfect_hash.reflect(&board);
        }
        for child in children(puzzle, &board) {
            let address = perfect_hash.address(&child);
            if address.segment == target {
                arrivals.push(address);
            }
        }
    }
    let reached: BTreeSet<Address> = arrivals.iter().copied().collect();
    assert!(
        reached.len() >= added.len(),
        "{puzzle}: moves are one to one"
    );

    // On a torus two moves can join the same two segments, and `reached` has the boards of both.
    let slot_moves: Vec<SlotMove> = perfect_hash
        .links(target)
        .filter(|other| other.source == link.source && other.slot_move.mirrored == mirrored)
        .map(|other| other.slot_move)
        .collect();
    let mut previous = random_addresses(target, blocks, rng);
    previous.extend(reached.iter().filter(|_| rng.u8(..4) == 0));
    let mut current = BTreeSet::new();
    if rng.bool() {
        current = random_addresses(target, blocks, rng);
        current.extend(reached.iter().filter(|_| rng.u8(..4) == 0));
    }
    let expected = &(&reached - &previous) - &current;
    let expected_landings = [&previous, &current]
        .map(|layer| arrivals.iter().filter(|it| layer.contains(it)).count() as u64);
    for engine in engines {
        let layers = [&added, &previous, &current];
        let (merged, landings) = merge_with_kernel(engine, target, &slot_moves, layers);
        assert!(merged == expected, "{puzzle}: {:?}", engine.cpu);
        assert_eq!(landings, expected_landings, "{puzzle}: {:?}", engine.cpu);
    }
}

/// Checks the moves of `puzzle` from every cell, and returns how many mirrored links it checked.
fn check_moves(puzzle: &Puzzle, rng: &mut Rng) -> usize {
    let mut mirrored_links = 0;
    let engines: Vec<BlockEngine> = Kernel::available()
        .into_iter()
        .map(|kernel| new_engine(puzzle, WITH_SYMMETRY, kernel))
        .collect();
    let perfect_hash = engines[0].perfect_hash();

    // Random targets are drawn until the blank has been in every cell.
    let mut untried_cells: BTreeSet<usize> = (0..puzzle.cells()).collect();
    while !untried_cells.is_empty() {
        let drawn = perfect_hash.address(&scrambled(puzzle, rng)).segment;
        let (target, _) = perfect_hash.stored(drawn);
        let mut has_new_cell = untried_cells.remove(&perfect_hash.blank_cell(target));
        if let Some(image) = perfect_hash.image(target) {
            has_new_cell |= untried_cells.remove(&perfect_hash.blank_cell(image));
        }
        for link in perfect_hash.links(target) {
            // Mirrored links are rare, so every one that turns up is checked.
            if has_new_cell || link.slot_move.mirrored {
                check_link(puzzle, &engines, target, link, rng);
                mirrored_links += usize::from(link.slot_move.mirrored);
            }
        }
    }
    mirrored_links
}

#[test]
fn every_kernel_makes_every_move_as_a_naive_board_does() {
    let mut rng = Rng::with_seed(3);
    let mut mirrored_links = 0;
    for puzzle in puzzles() {
        mirrored_links += check_moves(&puzzle, &mut rng);
    }
    assert!(mirrored_links > 20, "only {mirrored_links} were mirrored");
}

/// `scripts/check-memory` runs this, because the test above takes minutes under valgrind.
#[test]
fn every_kernel_makes_the_moves_of_two_small_trays() {
    let mut rng = Rng::with_seed(4);
    let with_mirror = Puzzle::tray(3, 4).unwrap().with_home(Cell(4)).unwrap();
    let with_largest_segments = Puzzle::tray(2, 7).unwrap();
    assert!(check_moves(&with_mirror, &mut rng) > 0);
    check_moves(&with_largest_segments, &mut rng);
}
