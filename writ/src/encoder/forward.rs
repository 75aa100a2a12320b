//! The transformer's forward pass. Only attention needs the other tokens, so two threads can each
//! process half of the tokens, and exchange keys and values once in each layer.

use std::{
    sync::{
        PoisonError, RwLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use super::{
    math::{self, LANES},
    placement,
    weights::{HEAD, HIDDEN, Linear, WIDTH, Weights},
};
use crate::kernel::{Kernel, PANEL, Sums};

/// Below this many tokens a second thread costs more than it saves.
const WORTH_SHARING: usize = 8;

const LONGEST_SPIN: Duration = Duration::from_micros(400);
const NAP: Duration = Duration::from_micros(20);

/// The results that one thread shares with the other, and how many layers it has shared.
#[derive(Default)]
struct Published {
    layers: AtomicUsize,
    /// Layers use these two buffers in turn, because the other thread may still be reading the
    /// previous layer's.
    projections: [RwLock<Vec<f32>>; 2],
}

impl Published {
    /// Waits until this layer is published. It spins and then sleeps briefly, because on a busy
    /// machine yielding would lose a whole time slice at every layer.
    fn wait_for(&self, layer: usize) {
        let start = Instant::now();
        while self.layers.load(Ordering::Acquire) <= layer {
            if start.elapsed() < LONGEST_SPIN {
                std::hint::spin_loop()
            } else {
                std::thread::sleep(NAP)
            }
        }
    }
}

/// Runs the model on the token ids, and returns the sum of the tokens' final states.
pub(super) fn run(weights: &Weights, kernel: Kernel, ids: &[u32], two_threads: bool) -> Vec<f32> {
    // The words' vectors lie just before the matrices. If one of them came from the disk first, it
    // would bring the start of the matrices with it as small pages, which are slow to map.
    std::hint::black_box(weights.layers[0].query_key_value.panels[0]);
    let parts: [Published; 2] = Default::default();
    let span = |ids: &[u32], first: usize, parts: &[Published], own: usize| {
        kernel.vectorised(
            #[inline(always)]
            || encode_span(weights, kernel, ids, first, parts, own),
        )
    };
    let halves = || {
        std::thread::scope(|scope| {
            let (left, right) = ids.split_at(ids.len().div_ceil(2));
            let core = placement::current_core();
            let parts = &parts;
            let helper = move || {
                placement::leave(core);
                span(right, left.len(), parts, 1)
            };
            let helper = std::thread::Builder::new().spawn_scoped(scope, helper).ok()?;
            // The helper may be queued on this core. Yielding lets it run and move to another core.
            std::thread::yield_now();
            let mut states = span(left, 0, parts, 0);
            states.extend(helper.join().ok()?);
            Some(states)
        })
    };
    let shared = (two_threads && ids.len() >= WORTH_SHARING).then(halves).flatten();
    let states = shared.unwrap_or_else(|| span(ids, 0, &parts[..1], 0));
    let mut sum = vec![0.0; WIDTH];
    for row in states.chunks_exact(WIDTH) {
        sum.iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
    }
    sum
}

#[inline(always)]
fn encode_span(
    weights: &Weights,
    kernel: Kernel,
    ids: &[u32],
    first: usize,
    parts: &[Published],
    own: usize,
) -> Vec<f32> {
    let rows = ids.len();
    let mut states = weights.positions[first * WIDTH..][..rows * WIDTH].to_vec();
    for (row, &id) in states.chunks_exact_mut(WIDTH).zip(ids) {
        weights.add_word(id, row);
    }
    math::normalise(&mut states, &weights.norm);

    let mut multiplier = Multiplier::new(kernel, rows);
    let mut scratch = vec![0.0; rows * HIDDEN];
    for (n, layer) in weights.layers.iter().enumerate() {
        let mut mine =
            parts[own].projections[n % 2].write().unwrap_or_else(PoisonError::into_inner);
        mine.resize(rows * 3 * WIDTH, 0.0);
        multiplier.apply(&states, &layer.query_key_value, &mut mine, |_, y| y);
        drop(mine);
        parts[own].layers.store(n + 1, Ordering::Release);
        let all: Vec<_> = (parts.iter())
            .map(|part| {
                part.wait_for(n);
                part.projections[n % 2].read().unwrap_or_else(PoisonError::into_inner)
            })
            .collect();
        let tokens: Vec<&[f32]> = all.iter().flat_map(|all| all.chunks_exact(3 * WIDTH)).collect();
        let context = &mut scratch[..rows * WIDTH];
        attend(&tokens[first..first + rows], &tokens, context);
        multiplier.apply(context, &layer.attention_out, &mut states, |x, y| x + y);
        math::normalise(&mut states, &layer.attention_norm);
        multiplier.apply(&states, &layer.up, &mut scratch, |_, y| math::gelu(y));
        multiplier.apply(&scratch, &layer.down, &mut states, |x, y| x + y);
        math::normalise(&mut states, &layer.norm);
    }
    states
}

/// Computes attention. The input holds each token's query, key and value, side by side.
#[inline(always)]
fn attend(queries: &[&[f32]], tokens: &[&[f32]], context: &mut [f32]) {
    const KEYS: usize = 2 * LANES;
    let blocks = tokens.len().div_ceil(KEYS);
    let mut keys = vec![[[0.0; KEYS]; HEAD]; blocks];
    let mut values = vec![[0.0; HEAD]; tokens.len()];
    let mut scores = [vec![[0.0; KEYS]; blocks], vec![[0.0; KEYS]; blocks]];
    let scale = 1.0 / (HEAD as f32).sqrt();
    for head in (0..WIDTH).step_by(HEAD) {
        for (n, token) in tokens.iter().enumerate() {
            for (column, key) in keys[n / KEYS].iter_mut().zip(&token[WIDTH + head..]) {
                column[n % KEYS] = key * scale;
            }
            values[n].copy_from_slice(&token[2 * WIDTH + head..][..HEAD]);
        }
        // One query's sums would each wait for the one before, so two are worked on together.
        for (pair, context) in queries.chunks(2).zip(context.chunks_mut(2 * WIDTH)) {
            let pair = [pair[0], pair[pair.len() - 1]].map(|query| &query[head..head + HEAD]);
            let [first, second] = &mut scores;
            for ((first, second), keys) in first.iter_mut().zip(second.iter_mut()).zip(&keys) {
                [*first, *second] = weighted_sums(pair, keys);
            }
            let (first, second) = (first.as_flattened_mut(), second.as_flattened_mut());
            first[tokens.len()..].fill(f32::MIN);
            second[tokens.len()..].fill(f32::MIN);
            let shares = [1.0 / math::softmax(first), 1.0 / math::softmax(second)];
            let sums = weighted_sums([first, second], &values);
            for ((context, sums), share) in context.chunks_exact_mut(WIDTH).zip(&sums).zip(shares) {
                for (out, sum) in context[head..head + HEAD].iter_mut().zip(sums) {
                    *out = sum * share;
                }
            }
        }
    }
}

/// The sum of the rows under each of two lists of weights.
#[inline(always)]
fn weighted_sums<const N: usize>([left, right]: [&[f32]; 2], rows: &[[f32; N]]) -> [[f32; N]; 2] {
    let (mut first, mut second) = ([0.0; N], [0.0; N]);
    for ((left, right), row) in left.iter().zip(right).zip(rows) {
        for n in 0..N {
            first[n] += left * row[n];
        }
        for n in 0..N {
            second[n] += right * row[n];
        }
    }
    [first, second]
}

/// Buffers for quantising a layer's input, multiplying it and scaling the result back.
struct Multiplier {
    kernel: Kernel,
    bytes: Vec<u8>,
    ranges: Vec<(f32, f32)>,
    sums: Vec<Sums>,
}

impl Multiplier {
    fn new(kernel: Kernel, rows: usize) -> Self {
        let (bytes, ranges) = (vec![0; rows * HIDDEN], vec![(0.0, 0.0); rows]);
        Self { kernel, bytes, ranges, sums: vec![Sums([0; PANEL]); rows] }
    }

    /// Sets each output to `finish(its old value, the layer's result)`.
    #[inline(always)]
    fn apply(
        &mut self,
        input: &[f32],
        layer: &Linear,
        out: &mut [f32],
        finish: impl Fn(f32, f32) -> f32,
    ) {
        let width = layer.bias.len();
        let depth = layer.panels.len() / width;
        let bytes = &mut self.bytes[..input.len()];
        let rows = input.chunks_exact(depth).zip(bytes.chunks_exact_mut(depth));
        for ((row, bytes), range) in rows.zip(&mut self.ranges) {
            *range = math::quantise(row, bytes);
        }
        for (n, panel) in layer.panels.chunks_exact(depth * PANEL).enumerate() {
            self.kernel.multiply(bytes, panel, &mut self.sums);
            let [scale, sum, bias] =
                [layer.scale, layer.sum, layer.bias].map(|all| all.as_chunks::<PANEL>().0[n]);
            let rows = out.chunks_exact_mut(width).zip(&self.sums).zip(&self.ranges);
            for ((out, Sums(sums)), (step, low)) in rows {
                let out = &mut out.as_chunks_mut::<PANEL>().0[n];
                let mut row = *out;
                for c in 0..PANEL {
                    let y = (sums[c] as f32 * step + low * sum[c]) * scale[c] + bias[c];
                    row[c] = finish(row[c], y);
                }
                *out = row;
            }
        }
    }
}
