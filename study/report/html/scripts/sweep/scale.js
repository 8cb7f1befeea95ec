// Linear and logarithmic scales, and the round numbers that mark them.

export const numberText = number => String(Number(number.toPrecision(Number.isInteger(number) ? 15 : 4)));

export class Scale {
  // It spans `values`, less their gaps, and `margin` of that span more at each end. It goes below 0 only if they do.
  constructor(values, isLogarithmic, margin = 0) {
    const known = values.filter(value => value !== null);
    this.isLogarithmic = isLogarithmic && known.length > 0;
    this.least = known.length > 0 ? known.reduce((a, b) => Math.min(a, b)) : 0;
    this.most = known.reduce((a, b) => Math.max(a, b), this.least);
    const [low, high] = [this.warp(this.least), this.warp(this.most)];
    const extra = high - low > 1e-9 * Math.abs(high) ? margin * (high - low) : Math.abs(high) / 10 || 1;
    this.low = !this.isLogarithmic && low >= 0 ? Math.max(0, low - extra) : low - extra;
    this.high = high + extra;
  }

  warp(value) {
    return this.isLogarithmic ? Math.log10(value) : value;
  }

  // From 0 at one end to 1 at the other.
  share(value) {
    return (this.warp(value) - this.low) / (this.high - this.low);
  }

  // About `count` round values.
  tics(count) {
    const tics = this.isLogarithmic ? this.logarithmicTics(count) : evenTics(this.low, this.high, count);
    return tics.filter(tic => this.share(tic) >= 0 && this.share(tic) <= 1);
  }

  logarithmicTics(count) {
    const decades = this.high - this.low;
    if (decades < 0.8) return evenTics(10 ** this.low, 10 ** this.high, count);
    const multiples = 3 * decades <= 1.5 * count ? [1, 2, 5] : [1];
    const tics = [];
    for (let power = Math.floor(this.low); power <= this.high; power++) {
      tics.push(...multiples.map(multiple => multiple * 10 ** power));
    }
    return tics;
  }
}

function evenTics(low, high, count) {
  const rough = (high - low) / count;
  const step = [1, 2, 5, 10].map(digit => digit * 10 ** Math.floor(Math.log10(rough))).find(size => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}
