"""What the tests of the viewer share."""

import threading
from contextlib import contextmanager

from somagent.viewer.catalogue import Catalogue
from somagent.viewer.server import Viewer

MARKUP = "</script><script>window.ran=1</script> <img src=x onerror=window.ran=1> <!--"


@contextmanager
def served(run, gold=None, **options):
    with Viewer(Catalogue(run, gold, **options)) as viewer:
        threading.Thread(target=viewer.serve_forever, args=(0.01,), daemon=True).start()
        yield viewer
        viewer.shutdown()
