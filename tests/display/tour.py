"""The cells of a notebook that uses every verb. Each ends in what the notebook should display."""

SETUP = """
import pandas, tok
from tests import helpers
from pathlib import Path
tok.choose  # so that its module is loaded
tok.api.choose._WELL_KNOWN = ("bytes",)  # which needs no network
corpus = tok.Corpus("parallel-sample")
phrases = helpers.write_phrases(Path("phrases"))
hostile = "<img src=x onerror=alert(1)> $a$ **b**"
"""
CELLS = [
    "mine = tok.train(phrases, 2000); mine",
    "tok.load('tok-demo')",
    "tok.load('tok-demo').offsets(f'Zażółć gęślą jaźń 🦊\\n{hostile}\\nمرحبا بالعالم')",
    "mine.offsets('word\\n' * 5000)",
    "tok.load('tok-demo').chunks(helpers.LANGUAGES['eng_Latn'] * 9, 64)",
    "comparison = tok.compare(corpus, ['tok-demo', mine, 'bytes'], seq_len=512); comparison",
    "comparison.plot()",
    "comparison.plot('By group')",
    "frame = pandas.DataFrame({'text': helpers.DOCUMENTS, 'source': [f'{hostile}{n % 96}' for n in range(288)]})\n"
    "count = tok.count(tok.Corpus(frame, group_column='source'), ['tok-demo', mine], by='group'); count",
    "count.plot()",
    "sweep = tok.sweep(phrases, mine, on='val', model_params='20k', width=64); sweep",
    "sweep.plot()",
    "choice = tok.choose(phrases, model_params='20k', width=64, runtime='transformers'); choice",
    "choice.plot()",
    "larger = tok.extend(mine, corpus, 200, val_frac=0); larger",
    "larger.plot()",
    "tok.prune(mine, phrases, 1000)",
    "tok.convert(mine, 'ranks', to='tiktoken')",
    "tok.diff(mine, larger, corpus)",
    "tok.vocab('tok-demo')",
    "tok.check(mine, phrases)",
    "forecast = tok.export(phrases, mine, 'out', mix={'en': 1, 'pl': 1}, dry_run=True); forecast",
    "forecast.plot()",
    "tok.export(corpus, mine, 'out', format='megatron', val_frac=0)",
    "tok.verify('out')",
    "tok.inspect('out', doc=0)",
    "tok.open_shards('out')",
    "tok.prepare(helpers.PARALLEL_SAMPLE, 'prepared', vocab_size=300)",
]
