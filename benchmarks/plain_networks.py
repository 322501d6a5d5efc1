"""I3D and ST-GCN written the plain way from their descriptions, sharing no code with slrkit.

They are the baselines of the benchmarks and the references of the tests.
"""

import torch
from torch import nn
from torch.nn import functional

MIXED_WIDTHS = {
    "Mixed_3b": (64, 96, 128, 16, 32, 32),
    "Mixed_3c": (128, 128, 192, 32, 96, 64),
    "Mixed_4b": (192, 96, 208, 16, 48, 64),
    "Mixed_4c": (160, 112, 224, 24, 64, 64),
    "Mixed_4d": (128, 128, 256, 24, 64, 64),
    "Mixed_4e": (112, 144, 288, 32, 64, 64),
    "Mixed_4f": (256, 160, 320, 32, 128, 128),
    "Mixed_5b": (256, 160, 320, 32, 128, 128),
    "Mixed_5c": (384, 192, 384, 48, 128, 128),
}
POOLS_BEFORE = {
    "Mixed_3b": ((1, 3, 3), (1, 2, 2)),
    "Mixed_4b": ((3, 3, 3), (2, 2, 2)),
    "Mixed_5b": ((2, 2, 2), (2, 2, 2)),
}


def pad_same(x, kernel, stride):
    pads = []
    for n, k, s in zip(x.shape[2:], kernel, stride, strict=True):
        total = max(k - s, 0) if n % s == 0 else max(k - n % s, 0)
        pads = [total // 2, total - total // 2, *pads]
    return functional.pad(x, pads)


def pool_same(x, kernel, stride):
    return functional.max_pool3d(pad_same(x, kernel, stride), kernel, stride)


class PlainUnit(nn.Module):
    def __init__(self, inputs, outputs, kernel=1, stride=1):
        super().__init__()
        self.conv3d = nn.Conv3d(inputs, outputs, kernel, stride, bias=False)
        self.bn = nn.BatchNorm3d(outputs, eps=1e-3, momentum=0.01)

    def forward(self, x):
        x = pad_same(x, self.conv3d.kernel_size, self.conv3d.stride)
        return functional.relu(self.bn(self.conv3d(x)))


class PlainI3D(nn.Module):
    """(B, C, T, H, W) to (B, K, steps)."""

    def __init__(self, num_classes, channels=3):
        super().__init__()
        self.Conv3d_1a_7x7 = PlainUnit(channels, 64, 7, 2)
        self.Conv3d_2b_1x1 = PlainUnit(64, 64)
        self.Conv3d_2c_3x3 = PlainUnit(64, 192, 3)
        n = 192
        for name, (a, b, c, d, e, f) in MIXED_WIDTHS.items():
            units = {"b0": (n, a), "b1a": (n, b), "b1b": (b, c, 3), "b2a": (n, d), "b2b": (d, e, 3)}
            units["b3b"] = n, f
            self.add_module(name, nn.ModuleDict({k: PlainUnit(*v) for k, v in units.items()}))
            n = a + c + e + f
        self.logits = nn.ModuleDict({"conv3d": nn.Conv3d(n, num_classes, 1)})

    def forward(self, x):
        x = pool_same(self.Conv3d_1a_7x7(x), (1, 3, 3), (1, 2, 2))
        x = self.Conv3d_2c_3x3(self.Conv3d_2b_1x1(x))
        for name in MIXED_WIDTHS:
            if name in POOLS_BEFORE:
                x = pool_same(x, *POOLS_BEFORE[name])
            m, pooled = getattr(self, name), pool_same(x, (3, 3, 3), (1, 1, 1))
            x = torch.cat([m.b0(x), m.b1b(m.b1a(x)), m.b2b(m.b2a(x)), m.b3b(pooled)], 1)
        x = functional.avg_pool3d(x, (2, *x.shape[3:]), 1)
        return self.logits.conv3d(functional.dropout(x, 0.5, self.training)).flatten(2)


class PlainGraphBlock(nn.Module):
    def __init__(self, inputs, outputs, stride, adjacency):
        super().__init__()
        self.register_buffer("adjacency", adjacency)
        self.importance = nn.Parameter(torch.ones_like(adjacency))
        self.graph = nn.Conv2d(inputs, len(adjacency) * outputs, 1)
        self.time = nn.Sequential(
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, (9, 1), (stride, 1), (4, 0)),
            nn.BatchNorm2d(outputs),
        )
        self.skip = nn.Identity() if inputs == outputs else None
        if stride > 1:
            self.skip = nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, (stride, 1)), nn.BatchNorm2d(outputs)
            )

    def forward(self, x):
        y = self.graph(x).unflatten(1, (len(self.adjacency), -1))
        y = self.time(torch.einsum("nkctv,kvw->nctw", y, self.adjacency * self.importance))
        return functional.relu(y if self.skip is None else y + self.skip(x))


class PlainSTGCN(nn.Module):
    """(B, C, T, V) to (B, K)."""

    def __init__(self, num_classes, adjacency):
        super().__init__()
        self.norm = nn.BatchNorm1d(2 * adjacency.shape[1])
        widths = [2, 64, 64, 64, 64, 128, 128, 128, 256, 256, 256]
        self.blocks = nn.Sequential(
            *(
                PlainGraphBlock(widths[i], widths[i + 1], 2 if i in (4, 7) else 1, adjacency)
                for i in range(10)
            )
        )
        self.classifier = nn.Linear(256, num_classes)

    def forward(self, x):
        n, c, t, v = x.shape
        x = self.norm(x.permute(0, 3, 1, 2).reshape(n, v * c, t))
        x = x.view(n, v, c, t).permute(0, 2, 3, 1).contiguous()
        return self.classifier(self.blocks(x).mean((2, 3)))
