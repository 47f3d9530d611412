// The writing system of each code point.
#include <unictype.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_split.h"
#include "ops/text/text_ops.h"

namespace tenon {
namespace {

// TensorFlow answers with the values of ICU's UScriptCode. These are their names, in order.
constexpr char kScripts[] =
    "Common Inherited Arabic Armenian Bengali Bopomofo Cherokee Coptic Cyrillic Deseret "
    "Devanagari Ethiopic Georgian Gothic Greek Gujarati Gurmukhi Han Hangul Hebrew Hiragana "
    "Kannada Katakana Khmer Lao Latin Malayalam Mongolian Myanmar Ogham Old_Italic Oriya Runic "
    "Sinhala Syriac Tamil Telugu Thaana Thai Tibetan Canadian_Aboriginal Yi Tagalog Hanunoo Buhid "
    "Tagbanwa Braille Cypriot Limbu Linear_B Osmanya Shavian Tai_Le Ugaritic Katakana_Or_Hiragana "
    "Buginese Glagolitic Kharoshthi Syloti_Nagri New_Tai_Lue Tifinagh Old_Persian Balinese Batak "
    "Blis Brahmi Cham Cirt Cyrs Egyd Egyh Egyptian_Hieroglyphs Geok Hans Hant Pahawh_Hmong "
    "Old_Hungarian Inds Javanese Kayah_Li Latf Latg Lepcha Linear_A Mandaic Maya "
    "Meroitic_Hieroglyphs Nko Old_Turkic Old_Permic Phags_Pa Phoenician Miao Roro Sara Syre Syrj "
    "Syrn Teng Vai Visp Cuneiform Zxxx Unknown Carian Jpan Tai_Tham Lycian Lydian Ol_Chiki Rejang "
    "Saurashtra SignWriting Sundanese Moon Meetei_Mayek Imperial_Aramaic Avestan Chakma Kore "
    "Kaithi Manichaean Inscriptional_Pahlavi Psalter_Pahlavi Phlv Inscriptional_Parthian "
    "Samaritan Tai_Viet Zmth Zsym Bamum Lisu Nkgb Old_South_Arabian Bassa_Vah Duployan Elbasan "
    "Grantha Kpel Loma Mende_Kikakui Meroitic_Cursive Old_North_Arabian Nabataean Palmyrene "
    "Khudawadi Warang_Citi Afak Jurc Mro Nushu Sharada Sora_Sompeng Takri Tangut Wole "
    "Anatolian_Hieroglyphs Khojki Tirhuta Caucasian_Albanian Mahajani Ahom Hatran Modi Multani "
    "Pau_Cin_Hau Siddham Adlam Bhaiksuki Marchen Newa Osage Hanb Jamo Zsye Masaram_Gondi Soyombo "
    "Zanabazar_Square Dogra Gunjala_Gondi Makasar Medefaidrin Hanifi_Rohingya Sogdian Old_Sogdian "
    "Elymaic Nyiakeng_Puachue_Hmong Nandinagari Wancho Chorasmian Dives_Akuru Khitan_Small_Script "
    "Yezidi Cypro_Minoan Old_Uyghur Tangsa Toto Vithkuqi ";
constexpr int32_t kUnknownScript = 103;
constexpr int32_t kNotACodePoint = -1;

struct UnicodeScript {
  const uc_script_t* scripts = nullptr;
  std::vector<int32_t> codes;  // For each of `scripts`.

  absl::Status Init(InitContext&) {
    const std::vector<absl::string_view> names = absl::StrSplit(kScripts, ' ');
    size_t count = 0;
    uc_all_scripts(&scripts, &count);
    for (const uc_script_t& script : std::span(scripts, count)) {
      const auto found = std::ranges::find(names, absl::string_view(script.name));
      codes.push_back(found == names.end() ? kUnknownScript
                                           : static_cast<int32_t>(found - names.begin()));
    }
    return absl::OkStatus();
  }

  int32_t CodeOf(uint32_t point) const {
    if (point > 0x10FFFF) return kNotACodePoint;
    const uc_script_t* script = uc_script(point);
    return script == nullptr ? kUnknownScript : codes[script - scripts];
  }

  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    return c.Run([this, count = c.shape(0).num_elements()](const RunContext& io) {
      io.ParallelFor(count, 5, [&](int64_t i, int64_t end, int) {
        for (; i < end; ++i) io.out<int32_t>(0)[i] = CodeOf(io.in<uint32_t>(0)[i]);
      });
    });
  }
};

}  // namespace

void RegisterUnicodeScript(OpRegistry& ops) {
  ops.Add("UnicodeScript", "int32 -> int32", UnicodeScript{});
}

}  // namespace tenon
