// Runs inside a page of --html, and judges it as a reader would: by its text, its pixels and its answers to events.
// The address's fragment names the case; the verdict is left on the root element.
(() => {
  const faults = [];
  addEventListener("error", event => faults.push(`script error: ${event.message}`));
  addEventListener("securitypolicyviolation", event => faults.push(`tried to load ${event.blockedURI}`));

  const one = selector => document.querySelector(selector);
  const count = selector => document.querySelectorAll(selector).length;
  const same = (got, wanted) => got === wanted || faults.push(`got ${got}, wanted ${wanted}`);
  const holds = (selector, part) => one(selector).textContent.includes(part) || faults.push(`${selector} lacks ${part}`);

  // At a share of the plot's width, which starts after 150 px of labels.
  const plotX = share => 150 + share * (one("canvas").clientWidth - 150);
  function send(Kind, name, share, y, more) {
    const box = one("canvas").getBoundingClientRect();
    one("canvas").dispatchEvent(new Kind(name, { bubbles: true, clientX: box.left + plotX(share), clientY: box.top + y, ...more }));
  }
  const pixel = (share, y) => one("canvas").getContext("2d").getImageData(plotX(share), y, 1, 1).data.join();
  const BLUE = "47,116,181,255", AMBER = "233,168,32,255", RED = "209,52,43,255";
  const PATH_Y = 36, FIRST_ROW_Y = 50, FIRST_MARK_Y = 62;

  // names.json is 3 ms of work, then 1 MB at 1 GB/s.
  function checkZoom() {
    same(one("#range").textContent, "0 to 4 ms");
    same(pixel(0.6, PATH_Y), BLUE);
    same(pixel(0.9, PATH_Y), AMBER);
    same(pixel(0.6, FIRST_MARK_Y), RED);
    one("#zoom-in").click();
    same(one("#range").textContent, "1 ms to 3 ms");
    same(pixel(0.9, PATH_Y), BLUE);
    send(PointerEvent, "pointerdown", 0.9, PATH_Y);
    send(PointerEvent, "pointermove", 0.1, PATH_Y);
    send(PointerEvent, "pointerup", 0.1, PATH_Y);
    same(one("#range").textContent, "2 ms to 4 ms");
    same(pixel(0.6, PATH_Y), AMBER);
    one("#zoom-reset").click();
    send(WheelEvent, "wheel", 0, PATH_Y, { deltaY: -100, ctrlKey: true });
    same(one("#range").textContent, "0 to 2 ms");
  }

  const cases = {
    names() {
      holds("#subtitle", "</" + "script><" + "script>document.title='ran'");
      holds("#accelerators", "`é'\"&lt;图");
      holds("#graph", "<" + "script>");
      send(PointerEvent, "pointermove", 0.5, FIRST_ROW_Y);
      holds("#tooltip", "</" + "script><img src=x>");
      same(count("img"), 0);
      same(count("script"), 3);
      holds("#path", "compute 75.0%");
      same(count("#layers"), 0);
      checkZoom();
    },
    empty() {
      holds("#figures", "0.0%");
    },
    eight() {
      // Eight FPGAs and the host; two groups of six links, and eight to the host.
      same(count("#graph .node"), 9);
      same(count("#graph .link"), 20);
      same(count("#accelerators tbody tr"), 8);
      holds("#accelerators", "of 1 GB");
      holds("#figures", "Lower bound");
      same(count("#layers tbody tr") >= 8, true);
    },
    training() {
      for (const kind of ["forward", "recompute", "backward", "update"]) holds("#timeline .legend", kind);
      holds("#accelerators .legend", "optimizer");
    },
    large() {
      // 64 spots of 8 GPUs, 64 of 2 nodes' switches, and the network.
      same(count("#graph .node"), 129);
      same(count("#accelerators tbody tr"), 32);
      holds("#accelerators", "gpu496 – gpu511");
      same(one("canvas").clientHeight < 800, true);
      one("#tall").click();
      same(one("canvas").clientHeight > 512 * 13, true);
    },
  };

  addEventListener("load", () => {
    try {
      cases[location.hash.slice(1)]();
      same(/NaN|undefined|Infinity/.test(document.body.innerText + one("#graph").outerHTML), false);
    } catch (error) {
      faults.push(error.message);
    }
    document.documentElement.dataset.verdict = faults.join("; ").replaceAll("\n", " ") || "passed";
  });
})();
