"use strict";
// A lane is one capability's time. visit(from, to, take) calls take(start, end, activity,
// share) for what lies in a range, whether the page holds single spans or only columns.

const IDLE = 0, HASKELL = 1, ACTIVITIES = data.activities.length;

function spanLane(numbers) {
  const starts = new Float64Array(numbers.length / 4), ends = new Float64Array(starts.length);
  for (let i = 0; i < starts.length; i++) {
    starts[i] = (i > 0 ? ends[i - 1] : 0) + numbers[4 * i];
    ends[i] = starts[i] + numbers[4 * i + 1];
  }
  const kind = i => data.kinds[numbers[4 * i + 2]];
  return {
    visit(from, to, take) {
      for (let i = countUpTo(ends, from); i < starts.length && starts[i] < to; i++) take(starts[i], ends[i], kind(i).activity, 1);
    },
    spanAt(time) {
      const i = countUpTo(ends, time);
      return starts[i] <= time ? { ...kind(i), start: starts[i], end: ends[i], thread: numbers[4 * i + 3] } : null;
    },
  };
}

function columnLane(base64) {
  const cells = atob(base64), each = ACTIVITIES - 1;
  return {
    visit(from, to, take) {
      for (let i = Math.max(0, Math.floor((from - data.origin) / data.column)); i * each < cells.length; i++) {
        const start = data.origin + i * data.column;
        if (start >= to) break;
        for (let a = 0; a < each; a++) take(start, start + data.column, HASKELL + a, cells.charCodeAt(i * each + a) / 255);
      }
    },
    spanAt: () => null,
  };
}

const lanes = data.spans ? data.spans.map(spanLane) : data.cells.map(columnLane);

// Divides a range into n parts, and returns each activity's share of each part, as the
// mean over some lanes. Idleness is left at zero.
function sharesOf(some, { min, max }, n) {
  const shares = new Float64Array(n * ACTIVITIES), scale = n / (max - min);
  const take = (start, end, activity, share) => {
    const left = Math.max(0, (start - min) * scale), right = Math.min(n, (end - min) * scale);
    for (let p = Math.floor(left); p < right; p++) {
      shares[p * ACTIVITIES + activity] += share * (Math.min(right, p + 1) - Math.max(left, p)) / some.length;
    }
  };
  for (const lane of some) lane.visit(min, max, take);
  return shares;
}

// Returns the name, colour and percentage of each activity in a range, idleness last.
function breakdown(some, range) {
  const shares = sharesOf(some, range, 1);
  shares[IDLE] = Math.max(0, 1 - shares.reduce((a, b) => a + b));
  const all = data.activities.map(({ name, colour }, a) => ({ colour, text: `${name} ${(100 * shares[a]).toFixed(1)}%` }));
  return [...all.slice(HASKELL), all[IDLE]];
}
