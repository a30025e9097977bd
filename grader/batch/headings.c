// The headings of rosters, adjustments and the platforms' exports, without case, spaces or punctuation.

#include "batch/table.h"
#include "intake/person.h"

static const char *const headings[] = {
    [COLUMN_NAME] =
        " student students name names fullname studentname displayname sortablename learner "
        "vollständigername nomcomplet nombrecompleto nomecompleto volledigenaam naam tamadı adısoyadı "
        "adsoyad öğrenci étudiant estudiante alumno полноеимя фио 姓名 全名 学生 氏名 이름 ",
    [COLUMN_GIVEN_NAME] =
        " first firstname givenname forename vorname prénom nombre nome voornaam ad adı имя 名 名字 ",
    [COLUMN_FAMILY_NAME] =
        " last lastname surname familyname nachname nom nomdefamille apellido apellidos cognome "
        "sobrenome achternaam soyad soyadı фамилия 姓 姓氏 ",
    [COLUMN_ID] =
        " id identifier canvasuserid kennung identifiant identificador identificativo identificatie kimlik "
        "tanımlayıcı идентификатор 标识符 ",
    [COLUMN_ACCOUNT] =
        " email emailaddress mail login loginid username user userid netid sid studentid "
        "studentnumber studentno idnumber sisuserid sisloginid integrationid githubusername orgdefinedid "
        "displayid benutzername "
        "emailadresse idnummer matrikelnummer anmeldename adressedecourriel adressemail courriel "
        "numérodidentification direccióndecorreo correo endereçodeemail indirizzoemail emailadres "
        "eposta epostaadresi öğrencino адресэлектроннойпочты 学号 电子邮件地址 邮箱 用户名 "
        "メールアドレス 学籍番号 학번 ",
    [COLUMN_GROUP] = " group groupname team gruppe groupe grupo gruppo groep grup группа 小组 グループ ",
    [COLUMN_EXERCISE] = " exercise assignment task problem lab ",
    [COLUMN_POINTS] =
        " points score grade mark marks adjustment bewertung punkte note calificación nota valutazione "
        "cijfer not puan оценка 成绩 分数 評点 성적 ",
    [COLUMN_MAXIMUM] =
        " maximumgrade maxscore maxpoints bestwertung notemaximale calificaciónmáxima notamáxima "
        "votomassimo maximumcijfer enyükseknot максимальнаяоценка 最高成绩 最高分 最大評点 ",
    [COLUMN_REASON] =
        " reason comment comments notes why feedback feedbackcomments commentforlearner feedbackalskommentar "
        "kommentar feedbackparcommentaires commentaire comentariosderetroalimentación comentario ",
    [COLUMN_CHECK] = " check criterion ",
    [COLUMN_FILE] = " file ",
    [COLUMN_LINE] = " line ",
    [COLUMN_DUE] = " due duedate newdue newduedate deadline newdeadline extension until extendedto ",
    [COLUMN_SUBMITTED] = " lastmodifiedsubmission submissiondate lastsubmission submittedat letzteabgabe ",
    [COLUMN_STATUS] = " status statut estado stato durum статус 状态 ステータス ",
    [COLUMN_OTHER] = " section sections rootaccount institution department gradecanbechanged lastaccess "
                     "availability childcourseid lastmodifiedgrade onlinetext suspended "
                     "lastdownloadedfromthiscourse endoflineindicator latesubmission canvasgroupid groupid "
                     "usrid update notice plagiarism plagcomment ",
};

enum column_role heading_role(const char *heading)
{
    enum column_role role = COLUMN_UNKNOWN;
    struct arena *arena = arena_new();
    const char *word = arena_printf(arena, " %s ", person_squash(arena, heading));
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (headings[i] && strstr(headings[i], word))
            role = (enum column_role)i;
    arena_free(arena);
    return role;
}
