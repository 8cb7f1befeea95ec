// Which point is chosen. The charts, the tables and the panel all follow it.

export class Choice {
  constructor(points) {
    this.points = new Map(points.map(point => [point.number, point]));
    this.point = null;
    this.followers = [];
  }

  // `follower` is called with each point that is chosen.
  follow(follower) {
    this.followers.push(follower);
  }

  choose(number) {
    if (!this.points.has(number)) return;
    this.point = this.points.get(number);
    for (const follower of this.followers) follower(this.point);
  }

  // Null for a point that is not done, or whose mapping was not searched for.
  mappingOf(number) {
    return this.points.get(number)?.mapping ?? null;
  }

  mappingsDiffer(one, other) {
    const mappings = [this.mappingOf(one), this.mappingOf(other)];
    return !mappings.includes(null) && mappings[0] !== mappings[1];
  }
}
