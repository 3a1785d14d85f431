"""Sample text, written for these tests, and ways to run it through the engine."""

import unicodedata

import stream_detect as sd
from stream_detect._encodings.records import ENCODINGS

TEXTS = {
    "en": "The night train didn’t leave until ten – “a signal fault”, we were told – so the £12 "
    "fare was refunded.",
    "fr": "Le marché ouvre très tôt le samedi, même en hiver, et la boulangère prépare déjà ses "
    "gâteaux à côté de l'église où nous étions hier.",
    "de": "Über die Brücke fährt täglich ein großer Lastwagen, der Äpfel und Gemüse für die "
    "Märkte in Köln und München bringt.",
    "es": "¿Cuándo llegará el camión? Mañana por la mañana, según dijo el señor que está en la "
    "estación con los niños.",
    "pt": "A reunião começa às três, mas você não precisa de trazer as informações sobre a "
    "produção deste mês, porque já estão cá.",
    "da": "Færgen sejler først i morgen, så vi må blive på øen og købe lidt brød og æbler hos "
    "købmanden ved åen.",
    "is": "Það rigndi mikið í gær, svo við fórum ekki út að ganga heldur lásum bækur og "
    "hlustuðum á útvarpið allan daginn.",
    "cy": "Mae'r tŷ ger y dŵr yn hen iawn, ac mae gŵr y tŷ yn siŵr bod y tân yn ddigon cynnes.",
    "pl": "Pociąg do Świnoujścia odjeżdża o piątej, więc musimy wyjść wcześniej, żeby zdążyć "
    "kupić bilety i coś do jedzenia na podróż.",
    "cs": "Včera večer jsme šli přes náměstí k řece, protože počasí bylo ještě příjemné a děti "
    "už nechtěly zůstat doma.",
    "hr": "Jučer smo išli na tržnicu po svježe voće, a poslije ručka ćemo posjetiti rođake u "
    "gradu jer već dugo nismo bili kod njih.",
    "ro": "Dimineaţa mergem în piaţă să cumpărăm pâine şi brânză, după care ne întoarcem acasă.",
    "lt": "Vakar vakare ėjome prie ežero, nes oras buvo šiltas, o vaikų draugų būrys norėjo "
    "pažiūrėti į žvaigždes ir gulbių lizdą.",
    "eo": "Hieraŭ ni manĝis ĉe la ĝardeno, ĉar la vetero ŝajnis bela kaj ĉiuj aĵoj estis pretaj.",
    "tr": "Yarın sabah erkenden çarşıya gideceğiz, çünkü öğleden sonra yağmur başlayacakmış ve "
    "dışarı çıkmak güç olacak.",
    "ru": "Вчера вечером мы долго гуляли по набережной. Погода была тёплая, и Яков рассказывал "
    "детям длинную историю про старый маяк.",
    "bg": "Вчера вечерта се разхождахме дълго край реката, защото времето беше топло и децата "
    "не искаха да се прибират вкъщи.",
    "uk": "Учора ввечері ми довго гуляли біля річки. Її береги є найкращим місцем для "
    "відпочинку, і Ярослав розповідав дітям свої історії.",
    "kk": "Кеше кешке біз өзен жағасында ұзақ серуендедік, өйткені ауа райы жылы әрі тыныш "
    "болды, ал балалардың үйге қайтқысы келмеді.",
    "tg": "Имрӯз ҳаво хеле хуб аст ва мо ҳамроҳи дӯстон ба боғи шаҳр меравем, ки дар он ҷо "
    "китоб хонем ва истироҳат кунем.",
    "el": "Χθες το βράδυ περπατήσαμε ώρα στην παραλία. Άρχισε όμως να βρέχει και γυρίσαμε "
    "νωρίς στο σπίτι με τα παιδιά.",
    "he": "אתמול בערב טיילנו לאורך החוף, כי מזג האוויר היה נעים והילדים לא רצו לחזור הביתה.",
    "ar": "ذهبنا أمس إلى السوق القديم في وسط المدينة واشترينا الخبز والفاكهة ثم عدنا إلى البيت.",
    "ur": "ہم کل شام بازار سے کتاب اور پھل لے کر اپنے دوست کے گھر گئے اور رات کو واپس آئے",
    "fa": "ما امروز به بازار رفتيم و چند کتاب و گل براي پدر و مادر خود خريديم.",
    "th": "เมื่อวานตอนเย็นเราไปเดินเล่นที่ริมแม่น้ำ เพราะอากาศดีและเด็กๆ ยังไม่อยากกลับบ้าน",
    "vi": "Hôm qua chúng tôi đi dạo bên bờ sông vì trời rất đẹp và bọn trẻ chưa muốn về nhà.",
    "ja": "昨日の夕方、川沿いをゆっくり散歩しました。天気が良かったので、"
    "子供たちはアイスクリームを食べながら帰りました。",
    "ko": "어제 저녁에 우리는 강가를 오래 걸었습니다. "
    "날씨가 좋아서 아이들이 집에 가기 싫어했습니다.",
    "zh-Hans": "昨天傍晚我们沿着河边走了很久，因为天气很好，孩子们都不想回家，一直玩到天黑。",
    "zh-Hant": "昨天傍晚我們沿著河邊走了很久，因為天氣很好，孩子們都不想回家，一直玩到天黑。",
}
RUSSIAN, FRENCH, JAPANESE = TEXTS["ru"], TEXTS["fr"], TEXTS["ja"]
LOG_LINE = "2027-03-01 12:00:07 INFO request served in 12 ms\n"

#: Each has a character that no commoner encoding would give for the same bytes.
_SPECIAL = {
    "iso8859-15": ("fr", FRENCH + " Ma sœur a payé 12 € pour les œufs."),
    "cp858": ("fr", FRENCH + " Cela coûte 12 €, soit 3 € de plus."),
    "cp863": ("fr", "À la fin de l'été, " + FRENCH + " Être là. Ève arrive."),
    "hp-roman8": ("fr", FRENCH),
    "cp437": ("de", TEXTS["de"] + " ╞══╡"),
    "iso8859-16": ("pl", TEXTS["pl"]),
    "mac-romanian": ("ro", TEXTS["ro"].replace("ţ", "ț").replace("ş", "ș")),
    "big5hkscs": ("zh-Hant", TEXTS["zh-Hant"] + "佢哋喺度等你嘅電話。"),
    "cp51932": ("ja", JAPANESE + "①髙橋さんと山﨑さんも一緒でした。"),
    "shift_jis_2004": ("ja", JAPANESE + "𠮟られても、また行きたいと言いました。"),
    "euc_jis_2004": ("ja", JAPANESE + "𠮟られても、また行きたいと言いました。"),
    "cp500": ("de", TEXTS["de"] + " Gute Fahrt! Bis bald!"),
    "x-mswin-936": ("zh-Hans", TEXTS["zh-Hans"] + "一共 €12。"),
    "cp1047": ("en", "[10:15] The server is starting\n[10:16] It is ready for requests"),
    "cp1143": ("sv", "Vi åkte till sjön på måndag, och där väntade våra föräldrar med kaffe."),
    "cp1144": ("it", "Perché non è più così? La città era già vuota, e lui non può restare."),
    "cp1145": ("es", "El niño pasó el año en España, y mañana vuelve con su compañera."),
    "cp1146": ("en", "The fare is £12 or $15 for adults, and £5 or $6 for children [under ten]."),
}


def _in_repertoire(char, encoding):
    """The character, or else the form in which the encoding writes it."""
    if char.encode(encoding, "ignore"):
        return char
    if encoding == "cp1258":
        parts = unicodedata.normalize("NFD", char)
        tone = next(part for part in parts if part in "\u0300\u0301\u0303\u0309\u0323")
        return unicodedata.normalize("NFC", parts.replace(tone, "")) + tone
    chars = bytes(range(128, 256)).decode(encoding, "ignore")
    char = {"ک": "ك"}.get(char, char)
    return next((c for c in chars if unicodedata.normalize("NFKC", c) == char), "")


def legacy_cases():
    """(encoding, language, text) for each encoding that statistics can choose."""
    for record in ENCODINGS[1:]:
        languages = [tag for tag in record.languages.split() if tag in TEXTS and tag != "en"]
        language, text = _SPECIAL.get(record.name) or (languages[0], TEXTS[languages[0]])
        yield record.name, language, "".join(_in_repertoire(char, record.name) for char in text)


def cut(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def decoded(data, size=1 << 30, **options):
    decoder = sd.Decoder(**options)
    return "".join(map(decoder.feed, cut(data, size))) + decoder.close()


def probed(data, size=1 << 30, **hints):
    prober = sd.Prober(**hints)
    for chunk in cut(data, size):
        prober.feed(chunk)
    return prober.close()


def assert_reads(data, text, **hints):
    """Both interfaces give exactly this text, and the Decoder does so byte by byte too."""
    assert data.decode(sd.detect(data, **hints).encoding) == text
    assert decoded(data, **hints) == text
    assert decoded(data, 1, **hints) == text
