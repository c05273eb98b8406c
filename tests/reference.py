"""The paper's equations in NumPy, one example at a time, sharing no code with the package."""

import numpy as np

PAD, UNK, START, STOP = range(4)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    e = np.exp(x - x.max())
    return e / e.sum()


class Reference:
    def __init__(self, weights, use_coverage):
        self.w = {name: array.astype(np.float64) for name, array in weights.items()}
        self.use_coverage = use_coverage
        self.size = len(self.w["embeddings"])
        self.depth = sum(name.endswith("forward/bias") for name in weights)

    def affine(self, name, x):
        return x @ self.w[f"{name}/kernel"] + self.w[f"{name}/bias"]

    def embed(self, word):
        return self.w["embeddings"][word if word < self.size else UNK]

    def lstm(self, name, x, state):
        c, h = state
        i, f, g, o = np.split(self.affine(name, x) + h @ self.w[f"{name}/recurrent"], 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return c, sigmoid(o) * np.tanh(c)

    def stack(self, name, x, states):
        new = []
        for layer, state in enumerate(states):
            new.append(self.lstm(f"{name}/layers/{layer}", x, state))
            x = new[-1][1]
        return new

    def p_vocab(self, name, x):
        logits = self.w.get(f"{name}/kernel", self.w["embeddings"]) @ x + self.w[f"{name}/bias"]
        logits[[PAD, START]] = -np.inf
        return softmax(logits)

    def encode(self, source):
        xs, memory = [self.embed(word) for word in source], []
        for layer in range(self.depth):
            name, runs = f"encoder/layers/{layer}", []
            for direction, order in (("forward", xs), ("backward", xs[::-1])):
                states = [[np.zeros(len(self.w[f"{name}/forward/recurrent"]))] * 2]
                for x in order:
                    states.append(self.lstm(f"{name}/{direction}", x, states[-1]))
                runs.append(states[1:])
            xs = [np.r_[a[1], b[1]] for a, b in zip(runs[0], runs[1][::-1], strict=True)]
            memory.append(
                [
                    np.maximum(
                        self.affine(f"{name}/{part}", np.r_[runs[0][-1][k], runs[1][-1][k]]), 0
                    )
                    for k, part in enumerate(("reduce_cell", "reduce_hidden"))
                ]
            )
        return np.array(xs), memory

    def start(self, source):
        h, memory = self.encode(source)
        return h, (memory, np.zeros(h.shape[1]), np.zeros(len(source)))

    def step(self, source, h, state, word):
        """P_attn over the extended vocabulary, the attention, and the next state."""
        w, (layers, context, coverage) = self.w, state
        x = (
            self.affine("decoder/word_input", self.embed(word))
            + context @ w["decoder/context_input"]
        )
        layers = self.stack("decoder", x, layers)
        cell, hidden = layers[-1]
        inner = self.affine("decoder/key", h) + np.r_[cell, hidden] @ w["decoder/query"]  # Eq. 1
        if self.use_coverage:
            inner = inner + np.outer(coverage, w["decoder/coverage"])  # Eq. 4
        attention = softmax(np.tanh(inner) @ w["decoder/score"])
        context = attention @ h
        p_gen = sigmoid(self.affine("decoder/gate", np.r_[context, cell, hidden, x])[0])
        features = self.affine("decoder/combine", np.r_[hidden, context])
        p = np.r_[p_gen * self.p_vocab("decoder/projection", features), np.zeros(len(source))]
        for position, source_word in enumerate(source):
            p[source_word] += (1 - p_gen) * attention[position]
        return p, attention, (layers, context, coverage + attention)

    def pointer(self, source, target):
        """Each target's log-probability, and each step's coverage loss (Eq. 5) and attention."""
        h, state = self.start(source)
        rows = []
        for previous, word in zip([START, *target], target, strict=False):
            coverage = state[2]
            p, attention, state = self.step(source, h, state, previous)
            rows.append((np.log(p[word]), np.minimum(attention, coverage).sum(), attention))
        return [np.array(column) for column in zip(*rows, strict=True)]

    def closed_book(self, source, target):
        layers, log_p = self.encode(source)[1], []
        for previous, word in zip([START, *target], target, strict=False):
            layers = self.stack("auxiliary", self.embed(previous), layers)
            features = layers[-1][1]
            if "auxiliary/to_embedding/kernel" in self.w:
                features = self.affine("auxiliary/to_embedding", features)
            p = self.p_vocab("auxiliary/projection", features)
            log_p.append(np.log(p[word if word < self.size else UNK]))
        return np.array(log_p)

    def loss(self, source, target, gamma, coverage_weight=1.0):
        """Equation 2, with Equation 5 as the pointer decoder's loss."""
        log_p, coverage_loss, _ = self.pointer(source, target)
        pointer_loss = -log_p + self.use_coverage * coverage_weight * coverage_loss
        return np.mean((1 - gamma) * pointer_loss - gamma * self.closed_book(source, target))

    def beam_search(self, source, beams, least, most, penalty, ngram, ban_unknown, fits=None):
        """Every continuation of every beam, best first, until `beams` of them go on."""
        h, state = self.start(source)
        alive, stopped = [(0.0, [], state)], []
        for length in range(most + 1):
            options = []
            for total, words, state in alive:
                p, _, after = self.step(source, h, state, [START, *words][-1])
                for word in np.flatnonzero(p).tolist():
                    longer = [*words, word]
                    grams = [tuple(longer[i : i + ngram]) for i in range(len(longer) - ngram + 1)]
                    repeats = ngram and len(set(grams)) < len(grams)
                    early = word == STOP and length < least
                    spliced = fits and word != STOP and not fits(longer)
                    if not (repeats or early or spliced or (word == UNK and ban_unknown)):
                        options.append((total + np.log(p[word]), longer, after))
            going = []
            for option in sorted(options, key=lambda option: -option[0]):
                if len(going) < beams:
                    (stopped if option[1][-1] == STOP else going).append(option)
            if len(stopped) >= beams or length == most or not going:
                break
            alive = going
        total, words, _ = max(stopped or alive, key=lambda o: o[0] / len(o[1]) ** penalty)
        return words, total / len(words)


def rows(ids):
    """Lists of ids without their padding."""
    return [[word for word in row if word] for row in np.asarray(ids).tolist()]
