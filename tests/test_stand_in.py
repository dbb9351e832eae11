"""`stand_in_for_torch`, in processes of its own. `tests/libraries` runs real libraries on it."""

import platform
import textwrap

import pytest
import torch
from processes import finish, run, start

import restride
from restride.support import left_out

STAND_IN = "import restride; restride.stand_in_for_torch()\n"

AS_IN_PYTORCH = """
    import collections, copy, pickle, typing
    import torch, torch.nn.functional as F
    from torch import nn
    from torch.utils._pytree import tree_flatten, tree_unflatten

    class Scale(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("factor", torch.tensor([2.0]))
            self.register_buffer("steps", torch.tensor([1]), persistent=False)
            self.register_buffer("nothing", None)
        def extra_repr(self):
            return "by=2"
        def forward(self, x):
            return x * self.factor if self.training else x

    chain, x = nn.Sequential(Scale(), nn.Sequential(nn.ZeroPad2d((1, 0, 0, 0))), nn.Identity()), torch.ones(1, 2)
    print(chain(x).tolist(), copy.deepcopy(chain).eval()(x).tolist(), len(chain), chain[:1](x).tolist(), chain[::2])
    print(list(chain.state_dict()), [each.element_size() for each in chain.to(torch.float16).buffers()])
    casts = chain.double, chain.half, chain.float, chain.bfloat16, chain.requires_grad_
    print([each.element_size() for cast in casts for each in cast().buffers()], nn.Identity(1, unused=2))
    for misuse in lambda: chain.to(torch.int32), lambda: nn.Sequential(collections.OrderedDict(step=abs)):
        try:
            misuse()
        except TypeError:
            print("refused", chain[0].factor.is_floating_point())

    class Lazy(nn.modules.lazy.LazyModuleMixin, nn.Module):
        def __init__(self):
            super().__init__()
            self.table = nn.parameter.UninitializedParameter()
        def initialize_parameters(self):
            self.table.materialize((1,))
        def forward(self):
            return self.table.element_size()

    print(Lazy()(), nn.Sequential(Lazy()).double()[0]())

    Pair = collections.namedtuple("Pair", "a b")
    tree = {"b": [1, (2, None)], "a": Pair(3, collections.OrderedDict(z=torch.Size([4]), y=collections.deque([5])))}
    leaves, shape = tree_flatten(tree)
    print(len(leaves), tree_unflatten(range(len(leaves)), shape))

    torch.manual_seed(3)
    print(torch.distributions.Beta(0.3, torch.tensor([0.5, 4])).sample((20,)).tolist())
    print(torch._sample_dirichlet(torch.ones(9, 3)).tolist())
    choice = torch.distributions.Categorical(logits=torch.tensor([[0, 1, -torch.inf], [2, 0, 1]]))
    print(choice.sample((9,)).tolist(), [round(each, 5) for each in choice.entropy().tolist()])

    torch.random.manual_seed(4), torch.cuda.manual_seed(5), torch.cuda.manual_seed_all(6)
    with torch.random.fork_rng():
        print(torch.distributions.beta.Beta(1, 2).sample().item())
    print(torch.distributions.categorical.Categorical(torch.ones(99)).sample().item())
    print(isinstance(chain, nn.modules.Sequential), isinstance(chain, nn.modules.module.Module))
    print(isinstance(x, torch._tensor.Tensor), isinstance(torch.Generator(), torch._C.Generator))

    class Twice(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return x * 2

    grid = torch.arange(6).view(2, 3)
    print(Twice.apply(x).tolist(), torch.vmap(torch.add, (None, 1), 1)(grid[:, 0], grid).tolist())
    print([torch.jit.isinstance(each, typing.Optional[typing.List[int]]) for each in (None, [1], ["a"], 1)])
    print(torch.__version__ >= "2.6", torch.__version__ < (2, 14), torch.__version__ > "2.13.1", x.is_sparse, x.is_cpu)
    print(torch.backends.mps.is_available(), torch.is_autocast_enabled(), pickle.loads(pickle.dumps(F.pad)) is F.pad)

    class Tagged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            with torch._C.DisableTorchFunctionSubclass():
                result = func(*args, **kwargs or {})
            return result.as_subclass(cls) if func in {torch.Tensor.clone, torch.stack} else result

    class Kept(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return super().__torch_function__(func, types, args, kwargs)

    for kind in Tagged, Kept:
        t = torch.full((1, 2), 3.0).as_subclass(kind)
        results = t + 1, 1 - t, x / t, t[0], t.T, t.clone(), t.add_(1), torch.cat([x, t]), torch.stack([x, t])
        results += *t, *t.max(1), *t.split(1, 1), F.pad(input=t, pad=(1, 0)), nn.ZeroPad2d(1)(t)
        print([(type(each).__name__, each.tolist()) for each in results])
"""


def standing_in(script):
    return run(STAND_IN + textwrap.dedent(script))


def test_what_it_adds_behaves_as_in_pytorch():
    on_pytorch = start(AS_IN_PYTORCH)
    assert standing_in(AS_IN_PYTORCH).splitlines() == finish(on_pytorch).splitlines()


def test_it_hides_an_installed_pytorch_and_leaves_restride_as_it_is():
    standing_in("""
        import importlib.metadata, importlib.util, sys
        import einops, torch, torch.nn.utils.rnn
        restride.stand_in_for_torch()
        assert sys.modules["torch"] is torch and torch.Tensor is restride.Tensor and torch.float32 is restride.float32
        assert importlib.util.find_spec("torch").origin == "restride"
        assert importlib.metadata.version("torch") == torch.__version__ == "2.13.0+restride"
        assert not any("site-packages/torch/" in (getattr(each, "__file__", "") or "") for each in sys.modules.values())
        assert not hasattr(restride.nn, "Module") and not hasattr(restride, "hub")
        assert torch.nn.utils.rnn.pad_sequence([torch.ones(1), torch.ones(2)]).shape == (2, 2)
        assert einops.rearrange(torch.ones(2, 3), "a b -> b a").shape == (3, 2)
        torch.save({"x": torch.ones(2)}, file := __import__("io").BytesIO())
        file.seek(0)
        assert torch.load(file)["x"].tolist() == [1, 1] and restride.explain(torch.ones(2))
    """)


def test_any_other_name_can_be_mentioned_but_not_used():
    standing_in("""
        import abc, typing, pytest, torch
        from torch.optim.lr_scheduler import StepLR
        from torch.utils.data import Dataset

        class Pictures(Dataset[int], abc.ABC):
            rate: StepLR | None
            loader: typing.Optional[torch.utils.data.DataLoader]

        assert not isinstance(1, StepLR) and not hasattr(Pictures, "size") and torch.float32 != torch.complex32
        for use, message in {
            Pictures: "no torch.utils.data.Dataset, which Pictures is built on: data loaders",
            StepLR: "no torch.optim.lr_scheduler.StepLR: optimisers",
            lambda: torch.nn.Linear(2, 2): "layers are out of scope",
            lambda: bool(torch.backends.cudnn.enabled): "no torch.backends.cudnn.enabled",
            lambda: list(torch.unheard_of): "no torch.unheard_of",
            lambda: torch.autocast("cpu"): "only if it is disabled",
        }.items():
            with pytest.raises(NotImplementedError, match=message):
                use()
        with pytest.raises(TypeError, match="torch.complex32"):
            torch.zeros(1, dtype=torch.complex32)
    """)


def test_the_indices_from_nms_are_not_boxes():
    standing_in("""
        import torch

        class Boxes(torch.Tensor):
            @classmethod
            def __torch_function__(cls, func, types, args=(), kwargs=None):
                with torch._C.DisableTorchFunctionSubclass():
                    return func(*args, **kwargs or {})

        kept = torch.ops.torchvision.nms(Boxes([[0, 0, 2, 2], [0, 0, 2, 3]]), torch.tensor([0.1, 0.2]), 0.5)
        assert type(kept) is torch.Tensor and kept.tolist() == [1]
    """)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other C libraries keep other thresholds")
def test_buffers_of_an_images_size_reuse_their_pages(monkeypatch):
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)  # a Dask cluster leaves it set, and then it decides
    standing_in("""
        from resource import RUSAGE_SELF, getrusage

        def new_pages():
            before = getrusage(RUSAGE_SELF).ru_minflt
            buffers = [b"x" * (4 << 20) for _ in range(3)]
            return getrusage(RUSAGE_SELF).ru_minflt - before

        assert min(new_pages() for _ in range(5)) < 100
    """)


def test_it_refuses_once_pytorch_is_imported():
    with pytest.raises(RuntimeError, match="stand_in_for_torch: torch is already imported"):
        restride.stand_in_for_torch()
    assert not hasattr(restride.Tensor, "__torch_function__")


def test_it_refuses_once_a_library_has_looked_for_pytorch():
    run("""
        import sys, types, pytest, restride
        sys.modules["transformers"] = types.ModuleType("transformers")
        with pytest.raises(RuntimeError, match="transformers is already imported"):
            restride.stand_in_for_torch()
    """)


@pytest.mark.parametrize("path", [*left_out._SUBJECTS, "nn.Module", "nn.Linear", "nn.Parameter"])
def test_a_name_that_is_left_out_is_pytorchs_and_says_so(path):
    eval(f"torch.{path}", {"torch": torch})
    with pytest.raises(AttributeError, match="out of scope, on purpose"):
        eval(f"restride.{path}".replace("Tensor.", "ones(1)."))


def test_another_missing_name_claims_no_purpose():
    with pytest.raises(AttributeError, match=r"^module 'restride' has no attribute 'zeroes'$"):
        restride.zeroes  # noqa: B018
