//! Tests the code of tiers against a plain reading of `docs/file-format.md`.

use super::*;
use fastrand::Rng;

/// Bytes in which each bit is set with the chance `density`. Now and then there is any byte, so that
/// every tier is reached.
fn random_stream(len: usize, density: f64, rng: &mut Rng) -> Vec<u8> {
    let mut stream = Vec::new();
    for _ in 0..len {
        let byte = (0..8).map(|bit| u8::from(rng.f64() < density) << bit).sum();
        stream.push(if rng.u32(..20) == 0 { rng.u8(..) } else { byte });
    }
    stream
}

/// Appends the planes of `numbers`, one bit at a time.
fn push_low_bits(code: &mut Vec<u8>, numbers: &[u8], width: u8) {
    let mut first_bit = 0;
    for bits in [1, 2, 4, 8] {
        if usize::from(width) & bits == 0 {
            continue;
        }
        let mut plane = vec![0; (numbers.len() * bits).div_ceil(8)];
        let row_len = plane.len();
        for (index, number) in numbers.iter().enumerate() {
            for bit in 0..bits {
                let value = number >> (first_bit + bit) & 1;
                plane[index % row_len] |= value << (index / row_len * bits + bit);
            }
        }
        code.extend(plane);
        first_bit += bits;
    }
}

fn encode_plainly(stream: &[u8], widths: [u8; 3], listed: &[u8]) -> Vec<u8> {
    let mut others: Vec<u8> = (0..=255).filter(|byte| !listed.contains(byte)).collect();
    others.sort_by_key(|&byte| (byte == 0, byte.count_ones(), byte));
    let alphabet = [listed, &others].concat();
    let rank = |byte: &u8| alphabet.iter().position(|it| it == byte).unwrap() as u8;

    let mut code = [&widths[..], &[listed.len() as u8], listed].concat();
    for batch in stream.chunks(16_384) {
        let mut numbers: Vec<u8> = batch.iter().map(rank).collect();
        let mut highest = 255u8;
        for width in widths {
            push_low_bits(&mut code, &numbers, width);
            let mut flags = vec![0; numbers.len().div_ceil(8)];
            let mut passed_on = Vec::new();
            for (index, number) in numbers.iter().enumerate() {
                if number >> width > 0 {
                    flags[index / 8] |= 1 << (index % 8);
                    passed_on.push((number >> width) - 1);
                }
            }
            code.extend(flags);
            numbers = passed_on;
            highest = (highest >> width).saturating_sub(1);
        }
        let last_width = (0..=8).find(|&width| u32::from(highest) >> width == 0);
        push_low_bits(&mut code, &numbers, last_width.unwrap());
    }
    code
}

fn decode(cpu: Processor, code: &[u8], len: usize) -> Option<Vec<u8>> {
    let mut stream = vec![0; len];
    TierCoder::new(cpu).decode(code, &mut stream)?;
    Some(stream)
}

#[test]
fn the_example_of_the_module_comment_is_right() {
    let listed: Vec<u8> = (0..=30).collect();
    let code = encode_plainly(&[5, 9, 2, 30], [3, 1, 1], &listed);
    let first_tier = [0b0011, 0b11_01_00_10, 0b1010];
    let later_tiers = [0b00, 0b10, 0b0, 0b0];
    assert_eq!(code[35..], [&first_tier[..], &later_tiers].concat());
}

#[test]
fn every_kernel_writes_the_code_that_the_format_describes() {
    let mut rng = Rng::with_seed(1);
    let lens = (600..680).chain([BATCH - 1, BATCH, BATCH + 1, 2 * BATCH + 77]);
    for len in lens {
        let density = [0.0, 0.02, 0.1, 0.95][len % 4];
        let stream = random_stream(len, density, &mut rng);
        for cpu in Processor::all() {
            let mut code = vec![0xaa; len];
            let code_len = TierCoder::new(cpu).encode(&stream, &mut code).unwrap();
            let listed = &code[4..][..code[3].into()];
            let expected = encode_plainly(&stream, [code[0], code[1], code[2]], listed);
            assert!(code[..code_len] == expected, "{cpu:?}, {len} bytes");
            assert!(code_len < len * 3 / 4, "{code_len} of {len} bytes");
        }
    }
}

#[test]
fn every_kernel_reads_a_code_of_any_widths() {
    let mut rng = Rng::with_seed(2);
    let lens = (0..200).chain([BATCH - 1, BATCH, BATCH + 1, 2 * BATCH + 77]);
    for len in lens {
        let stream = random_stream(len, rng.f64(), &mut rng);
        let widths = [(); 3].map(|()| rng.u8(..8) / rng.u8(1..4));
        let mut values: Vec<u8> = (0..=255).collect();
        rng.shuffle(&mut values);
        let code = encode_plainly(&stream, widths, &values[..rng.usize(..256)]);
        for cpu in Processor::all() {
            let decoded = decode(cpu, &code, len);
            assert!(decoded.as_ref() == Some(&stream), "{cpu:?}, {widths:?}");
        }
    }
}

#[test]
fn a_stream_gets_no_code_that_saves_little_or_does_not_fit() {
    let mut rng = Rng::with_seed(3);
    for cpu in Processor::all() {
        let mut coder = TierCoder::new(cpu);
        let noise = random_stream(50_000, 0.5, &mut rng);
        assert_eq!(coder.encode(&noise, &mut vec![0; 100_000]), None);

        let sparse = random_stream(1000, 0.1, &mut rng);
        let code_len = coder.encode(&sparse, &mut [0; 1000]).unwrap();
        for room in 0..code_len {
            assert_eq!(coder.encode(&sparse, &mut vec![0; room]), None);
        }
    }
}

#[test]
fn a_forged_code_is_refused_or_decoded_without_a_panic() {
    let mut rng = Rng::with_seed(4);
    let stream = random_stream(301, 0.15, &mut rng);
    let code = encode_plainly(&stream, [3, 1, 1], &[0, 1, 2]);
    for cpu in Processor::all() {
        for len in 0..code.len() {
            assert_eq!(decode(cpu, &code[..len], stream.len()), None);
        }
        assert_eq!(decode(cpu, &[&code[..], &[0]].concat(), stream.len()), None);
        for at in 0..code.len() {
            let mut forged = code.clone();
            forged[at] ^= rng.u8(1..);
            // A change to the unused bits at the end of a plane does no harm.
            let decoded = decode(cpu, &forged, stream.len());
            assert!(at > 6 || decoded.as_ref() != Some(&stream), "byte {at}");
        }
    }
}
