//! The fuzz targets on seeded mutations of the corpus.

use super::*;
use crate::ir::{Id, Operand};
use crate::passes::testing::corpus;

/// `SPV_REDUCE_MUTANTS` asks for a longer run.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("SPV_REDUCE_MUTANTS").map_or(default, |count| count.parse().unwrap())
}

/// Damages one instruction, so that the module still splits.
fn mutate(module: &mut Module, random: &mut fastrand::Rng) {
    let all = &mut module.instructions;
    let [at, elsewhere] = [(); 2].map(|()| random.usize(..all.len()));
    let other = all[elsewhere].clone();
    let word = match random.u8(..4) {
        0 => [0, 1, 1 << 16, 1 << 31, u32::MAX][random.usize(..5)],
        1 => all[at].result.map_or(0, |id| id.0),
        _ => other.result.map_or(2, |id| id.0),
    };
    let operands = all[at].operands.len();
    match random.u8(..14) {
        0 if all.len() > 1 => _ = all.remove(at),
        1 => all.insert(at, other),
        2 => all.swap(at, elsewhere),
        3 => all[at].opcode = other.opcode,
        4 => all[at].opcode = random.u16(..) >> random.u8(..8),
        5 => all[at].operands.truncate(random.usize(..=operands)),
        6 => all[at].result = all[at].result.map(|_| Id(word)),
        7 => all[at].ty = all[at].ty.map(|_| Id(word)),
        8 => module.bound = word,
        9 => (all[at].ty, all[at].result, all[at].operands) = Default::default(),
        _ if operands > 0 => all[at].operands[random.usize(..operands)] = Operand::Literal(word),
        _ => all[at].operands.push(Operand::Literal(word)),
    }
}

fn run(target: fn(&[u8]), bytes: &[u8], seed: u64) -> Option<u64> {
    std::panic::catch_unwind(|| target(bytes))
        .err()
        .map(|_| seed)
}

#[test]
fn the_passes_take_damaged_modules() {
    let mut corpus = corpus();
    corpus.retain(|(_, module, _)| module.len() < 400);
    let failed = seeds(150).filter_map(|seed| {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut module = Module::clone(&random.choice(&corpus).unwrap().1);
        (0..1 << random.u8(..6)).for_each(|_| mutate(&mut module, random));
        run(passes, bytemuck::cast_slice(&module.to_words()), seed)
    });
    assert_eq!(failed.collect::<Vec<_>>(), [0; 0], "these seeds failed");
}

#[test]
fn the_readers_take_damaged_files() {
    let words = corpus().into_iter().map(|(_, module, _)| module.to_words());
    let words = words.min_by_key(Vec::len).unwrap();
    let hex: String = words
        .iter()
        .map(|word| format!("{word:#010x},\n"))
        .collect();
    let text = Tools::in_process().disassemble(&words).unwrap();
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    let files: [Vec<u8>; 6] = [
        words.iter().flat_map(|word| word.to_le_bytes()).collect(),
        words.iter().flat_map(|word| word.to_be_bytes()).collect(),
        format!("// shader\nconst uint32_t code[] = {{\n{hex}}};\n").into(),
        hex.into(),
        utf16.flat_map(u16::to_le_bytes).collect(),
        text.into(),
    ];
    let failed = seeds(1000).filter_map(|seed| {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut bytes = random.choice(&files).unwrap().clone();
        for _ in 0..random.u8(1..4) {
            let at = random.usize(..=bytes.len());
            match random.u8(..4) {
                0 => bytes.truncate(at),
                1 => bytes.insert(at, random.u8(..)),
                _ => bytes
                    .get_mut(at)
                    .into_iter()
                    .for_each(|byte| *byte ^= 1 << random.u8(..8)),
            }
        }
        run(readers, &bytes, seed)
    });
    assert_eq!(failed.collect::<Vec<_>>(), [0; 0], "these seeds failed");
}

#[test]
fn the_reader_takes_damaged_archives() {
    let archives = ["tonemap.frag", "histogram.comp", "paths.rchit"].map(|name| {
        let pipeline = crate::pipeline::tests::planned(name).describe(Default::default());
        bytemuck::cast_slice::<_, u8>(&pipeline.unwrap().to_archive()).to_vec()
    });
    let failed = seeds(300).filter_map(|seed| {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut bytes = archives[seed as usize % archives.len()].clone();
        // Mostly a digit for a digit, which leaves the JSON whole.
        let digits = Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit()));
        for _ in 0..random.usize(1..4) {
            let (digit, anywhere) = (
                digits[random.usize(..digits.len())],
                random.usize(..bytes.len()),
            );
            match random.u8(..4) {
                0 => bytes[anywhere] = random.u8(..),
                _ => bytes[digit] = random.u8(b'0'..=b'9'),
            }
        }
        run(archive, &bytes, seed)
    });
    assert_eq!(Vec::from_iter(failed), [0; 0]);
}
