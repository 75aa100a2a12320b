//! The shape of all-MiniLM-L6-v2, and views of its packed weights.

use crate::container::{Container, Format};

pub(super) const FORMAT: Format =
    Format { name: "model", magic: b"WRITMODL", version: 1, sections: 4 };
pub(super) const VOCABULARY_SECTION: usize = 0;
const WORDS_SECTION: usize = 1;
pub(super) const MATRIX_SECTION: usize = 2;
const FLOATS_SECTION: usize = 3;

pub(super) const WIDTH: usize = 384;
pub(super) const HIDDEN: usize = 1536;
pub(super) const HEAD: usize = 32;
pub(super) const LAYERS: usize = 6;
pub(super) const POSITIONS: usize = 256;

pub(super) struct Linear<'a> {
    pub panels: &'a [i8],
    pub scale: &'a [f32],
    /// The sum of each column's weights. Quantised inputs have an offset, and the offset times this
    /// sum is its effect on the output.
    pub sum: &'a [f32],
    pub bias: &'a [f32],
}

pub(super) struct Norm<'a> {
    pub gain: &'a [f32],
    pub bias: &'a [f32],
}

pub(super) struct Layer<'a> {
    pub query_key_value: Linear<'a>,
    pub attention_out: Linear<'a>,
    pub attention_norm: Norm<'a>,
    pub up: Linear<'a>,
    pub down: Linear<'a>,
    pub norm: Norm<'a>,
}

pub(super) struct Weights<'a> {
    file: &'a Container,
    word_scales: &'a [f32],
    pub positions: &'a [f32],
    pub norm: Norm<'a>,
    pub layers: Vec<Layer<'a>>,
}

/// Reads tensors in the order that `pack` wrote them.
struct Cursor<'a> {
    matrices: &'a [i8],
    floats: &'a [f32],
}

impl<'a> Cursor<'a> {
    fn floats(&mut self, count: usize) -> Option<&'a [f32]> {
        self.floats.split_off(..count)
    }

    fn norm(&mut self) -> Option<Norm<'a>> {
        Some(Norm { gain: self.floats(WIDTH)?, bias: self.floats(WIDTH)? })
    }

    fn linear(&mut self, inputs: usize, outputs: usize) -> Option<Linear<'a>> {
        Some(Linear {
            panels: self.matrices.split_off(..inputs * outputs)?,
            scale: self.floats(outputs)?,
            sum: self.floats(outputs)?,
            bias: self.floats(outputs)?,
        })
    }

    fn layer(&mut self) -> Option<Layer<'a>> {
        Some(Layer {
            query_key_value: self.linear(WIDTH, 3 * WIDTH)?,
            attention_out: self.linear(WIDTH, WIDTH)?,
            attention_norm: self.norm()?,
            up: self.linear(WIDTH, HIDDEN)?,
            down: self.linear(HIDDEN, WIDTH)?,
            norm: self.norm()?,
        })
    }
}

impl<'a> Weights<'a> {
    pub fn view(file: &'a Container) -> Option<Self> {
        let words = file.section(WORDS_SECTION).len() / WIDTH;
        let mut cursor =
            Cursor { matrices: file.array(MATRIX_SECTION), floats: file.array(FLOATS_SECTION) };
        Some(Self {
            file,
            word_scales: cursor.floats(words)?,
            positions: cursor.floats(POSITIONS * WIDTH)?,
            norm: cursor.norm()?,
            layers: (0..LAYERS).map(|_| cursor.layer()).collect::<Option<_>>()?,
        })
    }

    /// Adds a word piece's own vector to `row`.
    pub fn add_word(&self, id: u32, row: &mut [f32]) {
        let start = id as usize * WIDTH;
        let word = self.file.piece(WORDS_SECTION, start..start + WIDTH);
        if let Some((word, scale)) = word.zip(self.word_scales.get(id as usize)) {
            row.iter_mut().zip(&*word).for_each(|(x, w)| *x += f32::from(w.cast_signed()) * scale);
        }
    }
}
