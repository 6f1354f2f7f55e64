"""An ensemble of attentional LSTMs with the export contract of pytorch/translate."""

import torch
from torch import Tensor, nn

BEAMS = 5
MEMBERS = 3
LAYERS = 2
STATES = 2 * LAYERS + 1
END = 2
UNKNOWN = 3
WORD_REWARD = 0.3
UNKNOWN_REWARD = -1.0


def advance(lstm: nn.LSTMCell, data: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """What calling `lstm` does. The exporter cannot put that call inside a Loop."""
    gates = nn.functional.linear(data, lstm.weight_ih, lstm.bias_ih)
    gates = gates + nn.functional.linear(hidden, lstm.weight_hh, lstm.bias_hh)
    take, keep, update, show = gates.split([lstm.hidden_size] * 4, dim=1)
    cell = keep.sigmoid() * cell + take.sigmoid() * update.tanh()
    return show.sigmoid() * cell.tanh(), cell


class Member(nn.Module):
    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.source_embed = nn.Embedding(words, width)
        self.encoder = nn.LSTM(width, width, LAYERS)
        self.first_context = nn.Parameter(torch.randn(width))
        self.target_embed = nn.Embedding(words, width)
        self.cells = nn.ModuleList(
            nn.LSTMCell(width if layer else 2 * width, width) for layer in range(LAYERS)
        )
        self.query = nn.Linear(width, width)
        self.project = nn.Linear(2 * width, words)
        # At the default scale every word is about as likely, and nothing depends on the states.
        with torch.no_grad():
            for name, weight in self.named_parameters():
                if "weight" in name and "embed" not in name:
                    weight.mul_(3)

    def encode(self, tokens: Tensor, lengths: Tensor) -> tuple[Tensor, list[Tensor]]:
        packed = nn.utils.rnn.pack_padded_sequence(self.source_embed(tokens), lengths)
        output, (hidden, cell) = self.encoder(packed)
        states = [state[layer] for layer in range(LAYERS) for state in (hidden, cell)]
        return nn.utils.rnn.pad_packed_sequence(output)[0], [*states, self.first_context]

    def step(
        self, tokens: Tensor, memory: Tensor, states: list[Tensor], shortlist: Tensor | None
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        context = states[-1].reshape(-1, self.query.in_features)
        hidden = torch.cat([self.target_embed(tokens), context], dim=1)
        next_states = []
        for layer, lstm in enumerate(self.cells):
            hidden, cell = advance(lstm, hidden, states[2 * layer], states[2 * layer + 1])
            next_states += [hidden, cell]
        attention = torch.softmax((memory * self.query(hidden)).sum(2), dim=0)
        context = (attention.unsqueeze(2) * memory).sum(0)
        weight, bias = self.project.weight, self.project.bias
        if shortlist is not None:
            weight, bias = weight.index_select(0, shortlist), bias.index_select(0, shortlist)
        logits = torch.cat([hidden, context], dim=1) @ weight.permute(1, 0) + bias
        return logits, attention.permute(1, 0), [*next_states, context]


class Encoder(nn.Module):
    """Source to each member's memory, the shortlist if there is one, and the first states."""

    def __init__(self, members: nn.ModuleList, words: int, has_shortlist: bool) -> None:
        super().__init__()
        self.members = members
        self.has_shortlist = has_shortlist
        self.register_buffer("common", torch.arange(2 * BEAMS))
        self.register_buffer("translations", torch.randint(words, (words, 4)))

    def forward(self, tokens: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        encoded = [member.encode(tokens, lengths) for member in self.members]
        fixed = [memory for memory, _ in encoded]
        if self.has_shortlist:
            likely = self.translations.index_select(0, tokens.reshape(-1)).reshape(-1)
            fixed.append(torch.unique(torch.cat([self.common, likely])))
        return (*fixed, *(state for _, states in encoded for state in states))


class Step(nn.Module):
    """Averages the members, adds the rewards, takes the top K and reorders the states."""

    def __init__(self, encoder: Encoder, words: int, passes_through: bool) -> None:
        super().__init__()
        self.members = encoder.members
        self.fixed_count = MEMBERS + encoder.has_shortlist
        self.passes_through = passes_through
        rewards = torch.full((words,), WORD_REWARD)
        rewards[END] = 0
        rewards[UNKNOWN] += UNKNOWN_REWARD
        self.register_buffer("rewards", rewards)
        # Stands for what training teaches: the end grows likelier with each step.
        self.register_buffer("impatience", 0.07 * (torch.arange(words) == END))

    def forward(
        self, tokens: Tensor, scores: Tensor, timestep: Tensor, *carried: Tensor
    ) -> tuple[Tensor, ...]:
        fixed, states = carried[: self.fixed_count], list(carried[self.fixed_count :])
        shortlist = fixed[MEMBERS] if self.fixed_count > MEMBERS else None
        logits, attention, next_states = zip(
            *(
                member.step(tokens, fixed[i], states[i * STATES : (i + 1) * STATES], shortlist)
                for i, member in enumerate(self.members)
            ),
            strict=True,
        )
        rewards = self.rewards + self.impatience * timestep.float()
        if shortlist is not None:
            rewards = rewards.index_select(0, shortlist)
        average = torch.stack([torch.log_softmax(each, dim=1) for each in logits]).mean(0)
        row_scores, row_tokens = (average + rewards).topk(BEAMS, dim=1)
        best_scores, best = (row_scores + scores.unsqueeze(1)).reshape(-1).topk(BEAMS)
        best_tokens = row_tokens.reshape(-1).index_select(0, best)
        if shortlist is not None:
            best_tokens = shortlist.index_select(0, best_tokens)
        parents = torch.div(best, BEAMS, rounding_mode="trunc").long()
        return (
            best_tokens,
            best_scores,
            parents,
            torch.stack(attention).mean(0).index_select(0, parents),
            *(fixed if self.passes_through else ()),
            *(state.index_select(0, parents) for states in next_states for state in states),
        )


class Opening(nn.Module):
    """The encoder and the first step. Memories and states are stacked, for a scripted loop."""

    def __init__(self, encoder: Encoder, step: Step) -> None:
        super().__init__()
        self.encoder = encoder
        self.step = step

    def forward(self, tokens: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        encoded = self.encoder(tokens, lengths)
        outputs = self.step(torch.tensor([END]), torch.zeros(1), torch.tensor([0]), *encoded)
        memory = torch.stack([each.repeat(1, BEAMS, 1) for each in encoded[:MEMBERS]])
        shortlist = encoded[MEMBERS] if self.encoder.has_shortlist else torch.tensor([0])
        return (*outputs[:4], torch.stack(outputs[-MEMBERS * STATES :]), memory, shortlist)


class StackedStep(nn.Module):
    def __init__(self, step: Step) -> None:
        super().__init__()
        self.step = step

    def forward(
        self,
        tokens: Tensor,
        scores: Tensor,
        timestep: Tensor,
        states: Tensor,
        memory: Tensor,
        shortlist: Tensor,
    ) -> tuple[Tensor, ...]:
        fixed = (*memory.unbind(), shortlist)[: self.step.fixed_count]
        outputs = self.step(tokens, scores, timestep, *fixed, *states.unbind())
        return (*outputs[:4], torch.stack(outputs[-MEMBERS * STATES :]))


class WholeSearch(nn.Module):
    """Every step's tokens, scores, parents and attention. Scripted, it exports as one Loop."""

    def __init__(self, encoder: Encoder, step: Step, source: tuple[Tensor, Tensor]) -> None:
        super().__init__()
        self.opening = torch.jit.trace(Opening(encoder, step), source, check_trace=False)
        tokens, scores, _, _, *carried = self.opening(*source)
        example = (tokens, scores, torch.tensor([1]), *carried)
        self.step = torch.jit.trace(StackedStep(step), example, check_trace=False)

    def forward(
        self, source: Tensor, lengths: Tensor, steps: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        tokens, scores, parents, attention, states, memory, shortlist = self.opening(
            source, lengths
        )
        all_tokens = tokens.unsqueeze(0)
        all_scores = scores.unsqueeze(0)
        all_parents = parents.unsqueeze(0)
        all_attention = attention.unsqueeze(0)
        timestep = torch.zeros(1, dtype=torch.int64)
        for _ in range(int(steps) - 1):
            timestep = timestep + 1
            tokens, scores, parents, attention, states = self.step(
                tokens, scores, timestep, states, memory, shortlist
            )
            all_tokens = torch.cat([all_tokens, tokens.unsqueeze(0)])
            all_scores = torch.cat([all_scores, scores.unsqueeze(0)])
            all_parents = torch.cat([all_parents, parents.unsqueeze(0)])
            all_attention = torch.cat([all_attention, attention.unsqueeze(0)])
        return all_tokens, all_scores, all_parents, all_attention
