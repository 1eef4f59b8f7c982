// Stimuli are downloaded whole before their trial, so that no download is part of a response time.
"use strict";

psiz.downloads = new Map();

psiz.download = (address) => {
  if (!psiz.downloads.has(address)) {
    const download = async () => {
      if (location.protocol === "file:") return address; // which may not be fetched
      const reply = await fetch(address, { signal: AbortSignal.timeout(300_000) });
      if (!reply.ok) throw new Error(reply.statusText);
      return URL.createObjectURL(await reply.blob());
    };
    const failed = () => psiz.downloads.delete(address);
    psiz.downloads.set(address, download());
    psiz.downloads.get(address).catch(failed);
  }
  return psiz.downloads.get(address);
};

// Starts on these stimuli, and frees the memory of all others.
psiz.preload = (media, addresses) => {
  if (media === "text") return;
  for (const [address, download] of psiz.downloads) {
    if (addresses.includes(address)) continue;
    psiz.downloads.delete(address);
    download.then(URL.revokeObjectURL, () => {});
  }
  addresses.forEach(psiz.download);
};

// A stimulus, ready to be put on the page as its `face`. A clip can also `play`.
psiz.stimulus = async (media, source, name) => {
  const face = psiz.element("span", `face ${media}-face`);
  if (media === "text") {
    face.append(psiz.element("bdi", "", source));
    return { face };
  }
  const player = document.createElement(media === "image" ? "img" : media);
  Object.assign(player, { src: await psiz.download(source), draggable: false });
  face.append(player);
  if (media === "image") {
    player.alt = name;
    await new Promise((resolve, reject) => Object.assign(player, { onload: resolve, onerror: reject }));
    return { face };
  }
  Object.assign(player, { preload: "auto", playsInline: true });
  if (media === "audio") face.append(name);
  else face.setAttribute("aria-label", name);
  for (const type of ["playing", "pause"]) {
    player.addEventListener(type, () => face.classList.toggle("psiz-playing", !player.paused));
  }
  const play = () => {
    psiz.playing?.pause();
    psiz.playing = player;
    player.currentTime = 0;
    return player.play();
  };
  return { face, play };
};
