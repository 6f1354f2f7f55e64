"""One member of the ensemble: a bidirectional LSTM encoder and an attentional LSTM decoder."""

import torch
from torch import Tensor, nn

EMBEDDING = 32
ENCODER_WIDTH = 80
MEMORY_WIDTH = 2 * ENCODER_WIDTH
DECODER_WIDTH = 128


class Encoder(nn.Module):
    """Letters [rows, length] to memory [rows, length, width] and the decoder's first state."""

    def __init__(self, letters: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(letters, EMBEDDING)
        self.lstm = nn.LSTM(EMBEDDING, ENCODER_WIDTH, 2, batch_first=True, bidirectional=True)
        self.bridge = nn.Linear(MEMORY_WIDTH, DECODER_WIDTH)

    def forward(self, letters: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        memory, _ = self.lstm(self.embed(letters))
        cell = self.bridge(memory[:, 0]).unsqueeze(0)
        return memory, torch.tanh(cell), cell


class Decoder(nn.Module):
    """Phonemes [rows, steps] to logits and attention for each step, and the state after them."""

    def __init__(self, phonemes: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(phonemes, EMBEDDING)
        self.lstm = nn.LSTM(EMBEDDING, DECODER_WIDTH, batch_first=True)
        self.query = nn.Linear(DECODER_WIDTH, MEMORY_WIDTH, bias=False)
        self.combine = nn.Linear(DECODER_WIDTH + MEMORY_WIDTH, DECODER_WIDTH)
        self.project = nn.Linear(DECODER_WIDTH, phonemes)

    def forward(
        self, phonemes: Tensor, memory: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        output, (hidden, cell) = self.lstm(self.embed(phonemes), (hidden, cell))
        attention = torch.softmax(self.query(output) @ memory.transpose(1, 2), dim=-1)
        combined = torch.tanh(self.combine(torch.cat([output, attention @ memory], dim=-1)))
        return self.project(combined), attention, hidden, cell


class Member(nn.Module):
    """Both halves, with the right phonemes fed back as in training."""

    def __init__(self, letters: int, phonemes: int) -> None:
        super().__init__()
        self.encoder = Encoder(letters)
        self.decoder = Decoder(phonemes)

    def forward(self, letters: Tensor, previous: Tensor) -> Tensor:
        logits: Tensor = self.decoder(previous, *self.encoder(letters))[0]
        return logits
